package proxy

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// domains are the hosts to open. Each may start with "*." and end in a port.
type domains []string

// has reports whether a URL's host is listed.
func (d domains) has(address *url.URL) bool {
	host, port := splitHost(address.Host)
	port = cmp.Or(port, defaultPort(address.Scheme))
	return slices.ContainsFunc(d, func(domain string) bool {
		name, only := splitHost(domain)
		return (only == "" || only == port) && covers(name, host)
	})
}

// exemptions returns the agent's NO_PROXY: the user's and loopback, less every
// entry that would lead a listed host past the proxy. The proxy itself goes by
// the user's, so what is dropped here is still reached directly.
func (d domains) exemptions(users string) string {
	entries := strings.FieldsFunc(users+",localhost,127.0.0.1,::1", func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	var kept []string
	for _, entry := range entries {
		if !slices.Contains(kept, entry) && !slices.ContainsFunc(d, func(domain string) bool { return exempts(entry, domain) }) {
			kept = append(kept, entry)
		}
	}
	return strings.Join(kept, ",")
}

// exempts takes an entry in the widest sense that any client gives it.
func exempts(entry, domain string) bool {
	name, _ := splitHost(domain)
	if network, err := netip.ParsePrefix(entry); err == nil {
		address, err := netip.ParseAddr(name)
		return err == nil && network.Contains(address)
	}
	suffix, _ := splitHost(strings.TrimLeft(entry, "*."))
	return strings.HasSuffix(name, suffix) || covers(name, suffix) || isLoopback(name) && isLoopback(suffix)
}

func covers(name, host string) bool {
	return name == host || strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:])
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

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
