package proc

import (
	"fmt"
	"os"
)

// EphemeralPorts returns the range from which the kernel gives ports to outgoing connections.
func EphemeralPorts() (first, last int) {
	text, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if _, err := fmt.Sscan(string(text), &first, &last); err != nil {
		return 32768, 60999
	}
	return first, last
}
