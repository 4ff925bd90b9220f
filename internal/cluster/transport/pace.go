package transport

import (
	"math"
	"time"
)

const (
	// chunkTime is how long one chunk should occupy the link, and so how long a small message waits behind it.
	chunkTime    = 400 * time.Millisecond
	minChunkSize = 4 << 10
	// maxChunkSize is small enough for the lease to outlast it, if a fast link suddenly falls to 64 kB/s.
	maxChunkSize = 128 << 10
)

// pace fits the size of chunks to a link's speed.
type pace struct {
	chunkSize int
	// latency is the shortest round trip so far. No chunk is quicker, however small.
	latency time.Duration
}

func newPace() pace { return pace{chunkSize: 2 * minChunkSize, latency: math.MaxInt64} }

// observe takes the time from sending a chunk to its acknowledgement.
func (p *pace) observe(size int, took time.Duration) {
	p.latency = min(p.latency, took)
	busy := took - p.latency
	if size < p.chunkSize && busy < chunkTime { // it was too short to show that a longer one would fit
		return
	}
	// At most double, since a link may let a burst through faster than it can keep up.
	fitting := int(time.Duration(size) * chunkTime / max(busy, chunkTime/2))
	p.chunkSize = min(max(fitting, minChunkSize), maxChunkSize)
}
