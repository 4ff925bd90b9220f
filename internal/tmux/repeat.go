package tmux

import "time"

const (
	// repeatDelay is the longest that a piece of output goes untold for being a repeat.
	repeatDelay = 500 * time.Millisecond
	// maxPieces is more than the frames of any agent's spinner.
	maxPieces = 512
)

// repeatFilter holds back the wake-ups for a spinner, which draws the same few pieces over and over.
type repeatFilter struct {
	seen map[uint64]bool
	// delayed is the wake-up for the pieces that were held back since the last look.
	delayed *time.Timer
}

// ExpectRepeats delays, while it is on, the wake-up for output that the pane has printed
// before in that time, give or take its numbers. Anything new still wakes at once.
func (p *Pane) ExpectRepeats(on bool) {
	p.conn.watch.update(p.ID, func(a *paneActivity) {
		if on && a.seen == nil {
			a.seen = map[uint64]bool{}
		} else if !on {
			a.seen = nil
			if a.delayed != nil {
				signal(a.wake)
			}
		}
	})
}

// addPiece notes a piece of output, and reports whether it is an expected repeat.
func (r *repeatFilter) addPiece(piece string) bool {
	if r.seen == nil {
		return false
	}
	var sum uint64
	for _, b := range []byte(piece) {
		if b < '0' || b > '9' {
			sum = (sum ^ uint64(b)) * 0x100000001b3 // FNV's step, as hash/fnv cannot skip bytes
		}
	}
	if len(r.seen) == maxPieces {
		clear(r.seen)
	}
	known := r.seen[sum]
	r.seen[sum] = true
	return known
}

// delayWake signals wake after repeatDelay, unless a look comes first.
func (r *repeatFilter) delayWake(wake chan<- struct{}) {
	if r.delayed == nil {
		r.delayed = time.AfterFunc(repeatDelay, func() { signal(wake) })
	}
}

// cancelDelayedWake drops the wake-up that a look has made needless.
func (r *repeatFilter) cancelDelayedWake() {
	if r.delayed != nil {
		r.delayed.Stop()
		r.delayed = nil
	}
}
