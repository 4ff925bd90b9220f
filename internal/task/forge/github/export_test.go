package github

import (
	"time"

	"crux/internal/task/forge"
)

// Forget moves a client's clock past what it remembers.
func Forget(f forge.Forge) {
	c := f.(*client)
	later := c.now().Add(memoLife + time.Minute)
	c.now = func() time.Time { return later }
}
