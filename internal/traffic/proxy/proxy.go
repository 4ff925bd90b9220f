package proxy

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/elazarl/goproxy"
)

// proxy serves one agent. goproxy answers CONNECT, runs the tunnels and signs
// certificates. The requests inside an intercepted connection are left to net/http,
// since goproxy's own loop does not notice a client that hangs up on a silent server.
type proxy struct {
	login          string
	domains        domains
	pattern        *regexp.Regexp
	connectHandler *goproxy.ProxyHttpServer
	transport      *http.Transport
	recorder       *recorder
	log            *log.Logger

	// sign makes a certificate for a host, and tlsConfigs caches the *tls.Config by host.
	sign       func(string, *goproxy.ProxyCtx) (*tls.Config, error)
	tlsConfigs sync.Map
	// intercepted passes the intercepted connections to the inner server.
	intercepted *connListener
}

func newProxy(config processConfig, logger *log.Logger) (*proxy, error) {
	authority, err := loadAuthority(config.Authority)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(config.Pattern)
	if err != nil {
		return nil, err
	}
	out := newUpstream(config)
	p := &proxy{
		login: basicAuth(proxyUser, config.Secret), domains: config.Domains, pattern: pattern, log: logger,
		connectHandler: &goproxy.ProxyHttpServer{ConnectDial: out.tunnel, Logger: log.New(io.Discard, "", 0)},
		transport:      out.transport(), recorder: newRecorder(config, logger),
		sign: goproxy.TLSConfigFromCA(&authority), intercepted: newConnListener(),
	}
	p.connectHandler.OnRequest().HandleConnectFunc(func(host string, _ *goproxy.ProxyCtx) (*goproxy.ConnectAction, string) {
		if p.domains.has(&url.URL{Host: host}) {
			return &goproxy.ConnectAction{Action: goproxy.ConnectHijack, Hijack: p.intercept}, host
		}
		return goproxy.OkConnect, host
	})
	return p, nil
}

// serve runs until the context ends, and then stores what it still holds.
func (p *proxy) serve(ctx context.Context, listener net.Listener) error {
	outer := &http.Server{Handler: http.HandlerFunc(p.handleRequest), ReadHeaderTimeout: time.Minute, ErrorLog: p.log}
	inner := &http.Server{
		Handler: http.HandlerFunc(p.handleIntercepted), ConnContext: withOrigin, ReadHeaderTimeout: time.Minute, ErrorLog: p.log,
	}
	go func() { _ = inner.Serve(p.intercepted) }() // it ends only when closed
	defer p.recorder.close()
	defer p.transport.CloseIdleConnections()
	defer inner.Close()
	defer context.AfterFunc(ctx, func() { _ = outer.Close() })()
	if err := outer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// handleRequest handles a request that arrives on the proxy's port.
func (p *proxy) handleRequest(w http.ResponseWriter, r *http.Request) {
	scheme, given, _ := strings.Cut(r.Header.Get("Proxy-Authorization"), " ")
	isAuthorized := strings.EqualFold(scheme, "Basic") && subtle.ConstantTimeCompare([]byte(given), []byte(p.login)) == 1
	switch {
	case !isAuthorized:
		w.Header().Set("Proxy-Authenticate", `Basic realm="crux"`) // git sends its login only when asked
		http.Error(w, "this proxy serves one agent of crux, with the login in its HTTPS_PROXY", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		p.connectHandler.ServeHTTP(w, r)
	case r.URL.IsAbs():
		p.forward(w, r, *r.URL)
	default:
		http.Error(w, "this is a proxy; ask it for a whole URL", http.StatusBadRequest)
	}
}

// handleIntercepted handles a request from inside an intercepted connection. The request goes to
// the host that the CONNECT named, whatever its Host header says.
func (p *proxy) handleIntercepted(w http.ResponseWriter, r *http.Request) {
	origin, _ := r.Context().Value(originKey{}).(url.URL)
	target := *r.URL
	target.Scheme = origin.Scheme
	target.Host = strings.TrimSuffix(origin.Host, ":"+defaultPort(origin.Scheme))
	p.forward(w, r, target)
}
