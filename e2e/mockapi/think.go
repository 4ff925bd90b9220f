package mockapi

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
)

const thoughtInterval = 500 * time.Millisecond

// think sends one thought after another until the Release of a name. It returns false if the agent disconnects first.
func (s *Server) think(ctx context.Context, name string, send func(thought string)) bool {
	for ctx.Err() == nil {
		// Like a real summary of reasoning, each has a heading in bold, which is all that some agents show.
		subject := strings.ToLower(rand.Text()[:10])
		send(fmt.Sprintf("**Weighing %s**\n\nThere is more to consider about %[1]s.\n\n", subject))
		pause, cancel := context.WithTimeout(ctx, thoughtInterval)
		isReleased := s.awaitRelease(pause, name)
		cancel()
		if isReleased {
			return true
		}
	}
	return false
}
