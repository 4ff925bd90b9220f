package browser

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// The default ports are below the system's ephemeral range. Port 0 would be simpler, but
// Chromium then tells pages that it is automated, and some refuse to let the user sign in.
const (
	defaultBasePort  = 19222
	defaultPortRange = 1000
	maxPort          = 65535
)

// claimPort finds a free TCP port in a range, and reserves it until claim is closed. The program
// needs a while to start listening, so the claim holds the UDP port of the same number, which
// any other crux checks too. The system releases the claim if this process dies.
func claimPort(base, count int) (port int, claim io.Closer, err error) {
	base = cmp.Or(base, defaultBasePort)
	if base < 1 || base > maxPort || count < 0 {
		return 0, nil, fmt.Errorf("base_port must be between 1 and %d, and port_range above 0", maxPort)
	}
	count = min(cmp.Or(count, defaultPortRange), maxPort+1-base)
	first := rand.IntN(count)
	for i := range count {
		port = base + (first+i)%count
		claim, err := net.ListenPacket("udp4", hostPort(port))
		if err != nil {
			continue
		}
		if free, err := net.Listen("tcp4", hostPort(port)); err == nil {
			return port, claim, free.Close()
		}
		_ = claim.Close() // nothing was sent on it
	}
	return 0, nil, fmt.Errorf("no port from %d to %d is free; change base_port or port_range", base, base+count-1)
}
