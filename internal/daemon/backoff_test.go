package daemon

import (
	"fmt"
	"testing"
	"time"
)

// crashLoop lets every run last as long as life, and returns the delays and why the restarts ended.
func crashLoop(life time.Duration, most int) (delays []time.Duration, err error) {
	var history crashes
	now := time.Unix(0, 0)
	for range most {
		now = now.Add(life)
		history = append(history, now)
		delay, err := history.delay(now)
		if err != nil {
			return delays, err
		}
		delays = append(delays, delay)
		now = now.Add(delay)
	}
	return delays, nil
}

func TestBackOff(t *testing.T) {
	for _, test := range []struct {
		life      time.Duration
		restarts  int
		lastDelay time.Duration
		end       string
	}{
		{time.Second, 8, 12800 * time.Millisecond, "crashed 9 times within a minute"},
		{25 * time.Second, 100, 400 * time.Millisecond, "crashed 101 times within a day"},
		{5 * time.Minute, 100, firstDelay, "crashed 101 times within a day"},
		{time.Hour, 500, firstDelay, "<nil>"},
	} {
		delays, err := crashLoop(test.life, 500)
		last := delays[len(delays)-1]
		if len(delays) != test.restarts || delays[0] != firstDelay || last != test.lastDelay || fmt.Sprint(err) != test.end {
			t.Errorf("runs of %s: %d restarts, the last after %s, and then %v", test.life, len(delays), last, err)
		}
	}
}
