package proc

import (
	"errors"
	"syscall"
)

// IsPortInUse reports whether any program has a TCP or UDP port, on any address.
func IsPortInUse(port int) bool {
	for _, kind := range []int{syscall.SOCK_STREAM, syscall.SOCK_DGRAM} {
		if isBound(syscall.AF_INET, kind, &syscall.SockaddrInet4{Port: port}) ||
			isBound(syscall.AF_INET6, kind, &syscall.SockaddrInet6{Port: port}) {
			return true
		}
	}
	return false
}

// isBound tries to bind an address. net.Listen would not do: on macOS its SO_REUSEADDR hides a server
// on the loopback address, and listening makes the firewall ask the user.
func isBound(family, kind int, address syscall.Sockaddr) bool {
	syscall.ForkLock.RLock() // a child would inherit the socket
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(family, kind, 0)
	if err != nil {
		return false // the machine has no IPv6
	}
	defer syscall.Close(fd)
	return errors.Is(syscall.Bind(fd, address), syscall.EADDRINUSE)
}
