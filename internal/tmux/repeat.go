package tmux

import "time"

const (
	// repeatDelay is the longest that the wake-up for repeated output is delayed.
	repeatDelay = 500 * time.Millisecond
	// maxPieces bounds the pieces of output that are remembered. No agent's spinner has that many frames.
	maxPieces = 512
)

// repeatFilter delays the wake-ups for a spinner, which prints the same few pieces of output over and over.
type repeatFilter struct {
	// seen holds the hashes of the pieces so far. It is nil while the filter is off.
	seen map[uint64]bool
	// delayed is the pending wake-up for the repeats since the last capture.
	delayed *time.Timer
}

// ExpectRepeats turns the filter on or off. While it is on, output that the pane has already printed,
// apart from its digits, wakes the watcher late. Anything new still wakes it at once.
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

// addPiece remembers a piece of output. It returns true if the filter is on and has seen the piece before.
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

// delayWake signals wake after repeatDelay, unless a capture comes first.
func (r *repeatFilter) delayWake(wake chan<- struct{}) {
	if r.delayed == nil {
		r.delayed = time.AfterFunc(repeatDelay, func() { signal(wake) })
	}
}

// cancelDelayedWake drops the wake-up that a capture has made needless.
func (r *repeatFilter) cancelDelayedWake() {
	if r.delayed != nil {
		r.delayed.Stop()
		r.delayed = nil
	}
}
