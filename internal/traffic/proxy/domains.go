package proxy

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"crux/internal"
)

// domains are the hosts to intercept. Each may start with "*." and end in a port.
type domains []string

// has reports whether a URL's host is listed.
func (d domains) has(address *url.URL) bool {
	host, port := splitHost(address.Host)
	port = cmp.Or(port, defaultPort(address.Scheme))
	return slices.ContainsFunc(d, func(domain string) bool {
		name, only := splitHost(domain)
		return (only == "" || only == port) && matchesHost(name, host)
	})
}

// noProxy returns the agent's NO_PROXY: the user's list and loopback, without the entries that
// would let a listed host bypass the proxy. The proxy itself follows the user's list, so a host
// that is dropped here is still reached directly.
func (d domains) noProxy(userList string) string {
	entries := strings.FieldsFunc(userList+",localhost,127.0.0.1,::1", func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	var rec []string
	for _, entry := range entries {
		if !slices.Contains(rec, entry) && !slices.ContainsFunc(d, func(domain string) bool { return exempts(entry, domain) }) {
			rec = append(rec, entry)
		}
	}
	return strings.Join(rec, ",")
}

// exempts reports whether an entry of NO_PROXY covers a domain, in the widest reading that any client has.
func exempts(entry, domain string) bool {
	name, _ := splitHost(domain)
	if network, err := netip.ParsePrefix(entry); err == nil {
		address, err := netip.ParseAddr(name)
		return err == nil && network.Contains(address)
	}
	suffix, _ := splitHost(strings.TrimLeft(entry, "*."))
	return strings.HasSuffix(name, suffix) || matchesHost(name, suffix) || internal.IsLoopback(name) && internal.IsLoopback(suffix)
}

func matchesHost(name, host string) bool {
	return name == host || strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:])
}

func splitHost(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	return strings.TrimSuffix(strings.ToLower(host), "."), port
}

func defaultPort(scheme string) string {
	if scheme == "http" {
		return "80"
	}
	return "443"
}
