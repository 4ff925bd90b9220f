package proc

import "golang.org/x/sys/unix"

// EphemeralPorts returns the range from which the kernel gives ports to outgoing connections.
func EphemeralPorts() (first, last int) {
	from, fromErr := unix.SysctlUint32("net.inet.ip.portrange.first")
	to, toErr := unix.SysctlUint32("net.inet.ip.portrange.last")
	if fromErr != nil || toErr != nil {
		return 49152, 65535
	}
	return int(min(from, to)), int(max(from, to))
}
