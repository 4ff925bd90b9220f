package daemon

import (
	"fmt"
	"time"
)

const (
	// firstDelay is the wait after a single crash. It doubles with each further crash within a minute,
	// to at most 12.8 s, which an agent's tool call outlasts.
	firstDelay        = 100 * time.Millisecond
	restartsPerMinute = 8
	restartsPerDay    = 100
)

// crashes holds the times at which a process has crashed.
type crashes []time.Time

// delay returns how long to wait before a restart. It fails if there have been too many crashes.
func (c crashes) delay(now time.Time) (time.Duration, error) {
	inMinute := c.since(now.Add(-time.Minute))
	inDay := c.since(now.Add(-24 * time.Hour))
	switch {
	case inMinute > restartsPerMinute:
		return 0, fmt.Errorf("crashed %d times within a minute", inMinute)
	case inDay > restartsPerDay:
		return 0, fmt.Errorf("crashed %d times within a day", inDay)
	}
	return firstDelay << max(inMinute-1, 0), nil
}

func (c crashes) since(start time.Time) (count int) {
	for _, at := range c {
		if at.After(start) {
			count++
		}
	}
	return count
}
