package pane

import (
	"time"

	"crux/internal/runner/rules"
)

const (
	// The interval between steps grows from minInterval to maxInterval while output
	// keeps coming, so that a flood costs little.
	minInterval = time.Millisecond
	maxInterval = 64 * time.Millisecond
	// frameInterval is longer than the pauses between a full-screen agent's frames.
	frameInterval = 20 * time.Millisecond
)

// pace limits how often output causes a step.
type pace struct {
	// steppedAt is the time of the last step, and interval is how long to leave before the next.
	steppedAt time.Time
	interval  time.Duration
	// isSpinning says that the last step found the agent at work, so repeated output can wait.
	isSpinning bool
}

// debounce lets more output arrive before the step that output has caused. It returns as
// soon as the pane is quiet, so it adds nothing to the time that a prompt takes to settle.
func (r *Runner) debounce() {
	remaining := r.pace.interval - time.Since(r.pace.steppedAt)
	if remaining > 0 {
		r.pace.interval = min(2*r.pace.interval, maxInterval)
	} else if remaining < -maxInterval {
		r.pace.interval = minInterval
	}
	m, isLineProgram := r.agent.Machine().(*rules.LineMachine)
	if isLineProgram && m.IsLineSubmitted() {
		remaining = maxInterval // nothing that it prints counts until the screen has settled
	}
	quiet := max(r.spec.Plugin.Traits.Settle, 4*minInterval)
	if r.spec.Plugin.Traits.FullScreen {
		quiet = min(quiet, frameInterval) // after a hook, its screen can count without settling
	}
	deadline := time.Now().Add(remaining)
	for r.pane != nil && remaining > 0 {
		time.Sleep(min(remaining, quiet-r.pane.TimeSinceChange()))
		remaining = min(time.Until(deadline), quiet-r.pane.TimeSinceChange())
	}
}

// clock measures the time that the machine is awake. While a timeout runs, it is read at least
// every rules.MaxPollInterval. So a much longer gap means that the machine slept or crux
// was suspended, and that time counts toward no timeout.
type clock struct {
	last    time.Time
	elapsed time.Duration
}

func (c *clock) now() time.Duration {
	now := time.Now()
	c.elapsed += min(now.Sub(c.last), 2*rules.MaxPollInterval)
	c.last = now
	return c.elapsed
}
