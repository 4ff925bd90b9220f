package transport

import (
	"testing"
	"time"
)

func TestChunksSettleAtAMomentsWorthOfBytes(t *testing.T) {
	for _, latency := range []time.Duration{time.Millisecond, 700 * time.Millisecond} {
		p := newPace()
		p.observe(0, latency)
		// The link's speed changes during one transfer.
		for _, link := range []struct{ rate, want int }{
			{64_000, 25_600}, {100_000_000, maxChunkSize}, {32_000, 12_800}, {2_000, minChunkSize}, {200_000, 80_000},
		} {
			for range 6 {
				p.observe(p.chunkSize, latency+time.Duration(p.chunkSize)*time.Second/time.Duration(link.rate))
			}
			p.observe(10, latency) // the end of a file
			if p.chunkSize != link.want {
				t.Errorf("at %d B/s and a latency of %s, a chunk has %d bytes, want %d", link.rate, latency, p.chunkSize, link.want)
			}
		}
	}
}
