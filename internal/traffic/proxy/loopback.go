package proxy

import (
	"cmp"
	"net/url"
	"strings"

	"crux/internal"
)

// ExemptLoopback returns an environment in which calls to loopback bypass the user's proxy.
// Go exempts those by itself, but Bun, Python and curl do not, and an agent such as
// `opencode acp` reaches its own server that way.
//
// It changes nothing if the proxy is crux's, which may be recording a host on loopback.
func ExemptLoopback(environ []string) []string {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	proxy := cmp.Or(env["http_proxy"], env["HTTP_PROXY"], env["https_proxy"], env["HTTPS_PROXY"], env["all_proxy"], env["ALL_PROXY"])
	if proxy == "" || isOwnProxy(proxy) {
		return environ
	}
	// Clients differ in which of the two they read first, and some understand * only as the whole value.
	for name, other := range map[string]string{"no_proxy": "NO_PROXY", "NO_PROXY": "no_proxy"} {
		if userList := cmp.Or(env[name], env[other]); userList != "*" {
			environ = append(environ, name+"="+domains(nil).noProxy(userList))
		}
	}
	return environ
}

func isOwnProxy(proxy string) bool {
	address, err := url.Parse(proxy)
	return err == nil && address.User.Username() == proxyUser && internal.IsLoopback(address.Hostname())
}
