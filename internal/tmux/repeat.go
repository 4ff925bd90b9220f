package tmux

import "time"

const (
	// repeatDelay is the longest that a piece of output goes untold for being a repeat.
	repeatDelay = 500 * time.Millisecond
	// maxPieces is more than the frames of any agent's spinner.
	maxPieces = 512
)

// repeats holds back the wake-ups for a spinner, which draws the same few pieces over and over.
type repeats struct {
	pieces map[uint64]bool
	// late is the wake-up for the pieces that were held back since the last look.
	late *time.Timer
}

// ExpectRepeats delays, while it is on, the wake-up for output that the pane has printed
// before in that time, give or take its numbers. Anything new still wakes at once.
func (p *Pane) ExpectRepeats(on bool) {
	p.link.watch.update(p.ID, func(a *activity) {
		if on && a.pieces == nil {
			a.pieces = map[uint64]bool{}
		} else if !on {
			a.pieces = nil
			if a.late != nil {
				signal(a.wake)
			}
		}
	})
}

// repeated notes a piece of output, and reports whether it is an expected repeat.
func (r *repeats) repeated(piece string) bool {
	if r.pieces == nil {
		return false
	}
	var sum uint64
	for _, b := range []byte(piece) {
		if b < '0' || b > '9' {
			sum = (sum ^ uint64(b)) * 0x100000001b3 // FNV's step, as hash/fnv cannot skip bytes
		}
	}
	if len(r.pieces) == maxPieces {
		clear(r.pieces)
	}
	known := r.pieces[sum]
	r.pieces[sum] = true
	return known
}

// holdBack signals wake after repeatDelay, unless a look comes first.
func (r *repeats) holdBack(wake chan<- struct{}) {
	if r.late == nil {
		r.late = time.AfterFunc(repeatDelay, func() { signal(wake) })
	}
}

// release drops the wake-up that a look has made needless.
func (r *repeats) release() {
	if r.late != nil {
		r.late.Stop()
		r.late = nil
	}
}
