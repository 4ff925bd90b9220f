package internal

import "net"

// IsLoopback reports whether a host, without a port, is this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
