package pane

import "time"

// Looks draw apart while output keeps coming, so a flood costs little.
const shortestGap, longestGap = time.Millisecond, 64 * time.Millisecond

// frameGap is a pause in a full-screen agent's output that is longer than those between its frames.
const frameGap = 20 * time.Millisecond

// pace is when the runner last looked, and how long it leaves between looks now.
type pace struct {
	looked time.Time
	gap    time.Duration
	// spinning says that the last look found an agent at work, whose repeated output can wait.
	spinning bool
}

// linger lets output gather before the look that it has asked for. It ends once the
// pane has settled, so the wait adds nothing to the time that a prompt takes to count.
func (r *Runner) linger() {
	rest := r.gap - time.Since(r.looked)
	if rest > 0 {
		r.gap = min(2*r.gap, longestGap)
	} else if rest < -longestGap {
		r.gap = shortestGap
	}
	if _, lines := r.machine.(*lineMachine); lines && r.Turn != nil && (r.Turn.Phase == entered || r.Turn.Phase == running) {
		rest = longestGap // nothing that it prints counts before it has settled
	}
	quiet := max(r.traits.Settle, 4*shortestGap)
	if r.traits.FullScreen {
		quiet = min(quiet, frameGap) // a hook can make its screen count at once
	}
	for end := time.Now().Add(rest); r.pane != nil && rest > 0; rest = min(time.Until(end), quiet-r.pane.Quiet()) {
		time.Sleep(min(rest, quiet-r.pane.Quiet()))
	}
}

// longestTick is the longest that a runner sleeps while any deadline is open.
const longestTick = time.Second

// clock counts time awake. A gap far longer than a tick means that the machine
// slept or crux was stopped, and no deadline should run out for that.
type clock struct {
	last    time.Time
	elapsed time.Duration
}

func (c *clock) now() time.Duration {
	now := time.Now()
	c.elapsed += min(now.Sub(c.last), 2*longestTick)
	c.last = now
	return c.elapsed
}
