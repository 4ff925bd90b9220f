package proxy

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/elazarl/goproxy"
	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"
)

// userProxy reads the proxy that an agent would have used without crux.
func userProxy(env map[string]string) (config httpproxy.Config, err error) {
	for variable, setting := range map[string]*string{"https_proxy": &config.HTTPSProxy, "http_proxy": &config.HTTPProxy} {
		for _, name := range []string{variable, strings.ToUpper(variable), "all_proxy", "ALL_PROXY"} {
			*setting = strings.TrimSpace(env[name])
			if *setting == "" {
				continue
			}
			if !strings.Contains(*setting, "://") {
				*setting = "http://" + *setting
			}
			// httpproxy would ignore a URL that it cannot parse, and connect directly.
			address, err := url.Parse(*setting)
			if err != nil || address.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, address.Scheme) {
				return config, fmt.Errorf("%s is no http, https or socks5 URL; correct it, or unset it in the agent's env", name)
			}
			break
		}
	}
	config.NoProxy = strings.Join(strings.Fields(env["no_proxy"]+" "+env["NO_PROXY"]), ",")
	return config, nil
}

// upstream makes the outgoing connections: directly, or through the user's proxy.
type upstream struct {
	proxyFor func(*url.URL) (*url.URL, error)
	dialer   net.Dialer
	tls      *tls.Config
}

func newUpstream(config processConfig) *upstream {
	return &upstream{
		proxyFor: config.Upstream.ProxyFunc(),
		dialer:   net.Dialer{Timeout: 30 * time.Second},
		tls:      &tls.Config{RootCAs: rootPool(config.Roots)},
	}
}

// transport carries single requests. It has no timeout for a model's response.
func (u *upstream) transport() *http.Transport {
	return &http.Transport{
		Proxy:       func(r *http.Request) (*url.URL, error) { return u.proxyFor(r.URL) },
		DialContext: u.dialer.DialContext, TLSClientConfig: u.tls.Clone(), TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2: true, DisableCompression: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: 90 * time.Second,
		// Without pings, every retry after a sleep or a change of network would share one dead connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

// tunnel connects to a host that is not intercepted.
func (u *upstream) tunnel(network, address string) (net.Conn, error) {
	target := &url.URL{Scheme: "https", Host: address}
	if target.Port() == defaultPort("http") {
		target.Scheme = "http" // Node tunnels plain HTTP too
	}
	via, err := u.proxyFor(target)
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return u.dialer.Dial(network, address)
	case strings.HasPrefix(via.Scheme, "socks"):
		dialer, err := socks.FromURL(via, &u.dialer)
		if err != nil {
			return nil, err
		}
		return dialer.Dial(network, address)
	}
	chain := goproxy.ProxyHttpServer{Tr: &http.Transport{DialContext: u.dialer.DialContext, TLSClientConfig: u.tls}}
	next := via.Scheme + "://" + net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), defaultPort(via.Scheme)))
	return chain.NewConnectDialToProxyWithHandler(next, func(r *http.Request) {
		if via.User != nil {
			password, _ := via.User.Password()
			r.Header.Set("Proxy-Authorization", "Basic "+basicAuth(via.User.Username(), password))
		}
	})(network, address)
}

func basicAuth(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}
