package browser

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// The default ports lie below those that the system hands out by itself. Port 0
// would be simpler, but Chromium then tells pages that a robot drives it, and
// some refuse to let the user sign in.
const (
	defaultBasePort  = 19222
	defaultPortRange = 1000
	maxPort          = 65535
)

// claimPort finds a free port in a range. The program needs a while to listen on
// it, so the claim holds the UDP port of the same number, which another crux
// that is launching sees. The system drops a claim whose owner dies.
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
		_ = claim.Close() // it carried nothing
	}
	return 0, nil, fmt.Errorf("no port from %d to %d is free; change base_port or port_range", base, base+count-1)
}
