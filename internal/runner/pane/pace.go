package pane

import "time"

// Looks draw apart while output keeps coming, so a flood costs little.
const minInterval, maxInterval = time.Millisecond, 64 * time.Millisecond

// frameInterval is a pause in a full-screen agent's output that is longer than those between its frames.
const frameInterval = 20 * time.Millisecond

// pace is when the runner last looked, and how long it leaves between looks now.
type pace struct {
	looked time.Time
	gap    time.Duration
	// spinning says that the last look found an agent at work, whose repeated output can wait.
	spinning bool
}

// debounce lets output gather before the look that it has asked for. It ends once the
// pane has settled, so the wait adds nothing to the time that a prompt takes to count.
func (r *Runner) debounce() {
	rest := r.gap - time.Since(r.looked)
	if rest > 0 {
		r.gap = min(2*r.gap, maxInterval)
	} else if rest < -maxInterval {
		r.gap = minInterval
	}
	if _, lines := r.machine.(*LineMachine); lines && r.Turn != nil && (r.Turn.Phase == phaseEntered || r.Turn.Phase == phaseRunning) {
		rest = maxInterval // nothing that it prints counts before it has settled
	}
	quiet := max(r.traits.Settle, 4*minInterval)
	if r.traits.FullScreen {
		quiet = min(quiet, frameInterval) // a hook can make its screen count at once
	}
	for end := time.Now().Add(rest); r.pane != nil && rest > 0; rest = min(time.Until(end), quiet-r.pane.Quiet()) {
		time.Sleep(min(rest, quiet-r.pane.Quiet()))
	}
}

// MaxPollInterval is the longest that a runner sleeps while any deadline is open.
const MaxPollInterval = time.Second

// clock counts time awake. A gap far longer than a tick means that the machine
// slept or crux was stopped, and no deadline should run out for that.
type clock struct {
	last    time.Time
	elapsed time.Duration
}

func (c *clock) now() time.Duration {
	now := time.Now()
	c.elapsed += min(now.Sub(c.last), 2*MaxPollInterval)
	c.last = now
	return c.elapsed
}
