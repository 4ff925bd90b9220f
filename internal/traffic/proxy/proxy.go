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
// certificates. The requests inside an opened connection are left to net/http,
// since goproxy's own loop does not notice a client that hangs up on a silent server.
type proxy struct {
	login     string
	domains   domains
	pattern   *regexp.Regexp
	connects  *goproxy.ProxyHttpServer
	transport *http.Transport
	recorder  *recorder
	log       *log.Logger

	sign   func(string, *goproxy.ProxyCtx) (*tls.Config, error)
	signed sync.Map // by host, a *tls.Config
	opened *handover
}

func newProxy(s setup, logger *log.Logger) (*proxy, error) {
	authority, err := loadAuthority(s.Authority)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(s.Pattern)
	if err != nil {
		return nil, err
	}
	out := newUpstream(s)
	p := &proxy{
		login: login(proxyUser, s.Secret), domains: s.Domains, pattern: pattern, log: logger,
		connects:  &goproxy.ProxyHttpServer{ConnectDial: out.tunnel, Logger: log.New(io.Discard, "", 0)},
		transport: out.transport(), recorder: newRecorder(s, logger),
		sign: goproxy.TLSConfigFromCA(&authority), opened: newHandover(),
	}
	p.connects.OnRequest().HandleConnectFunc(func(host string, _ *goproxy.ProxyCtx) (*goproxy.ConnectAction, string) {
		if p.domains.has(&url.URL{Host: host}) {
			return &goproxy.ConnectAction{Action: goproxy.ConnectHijack, Hijack: p.open}, host
		}
		return goproxy.OkConnect, host
	})
	return p, nil
}

// serve runs until the context ends, and then stores what it still holds.
func (p *proxy) serve(ctx context.Context, listener net.Listener) error {
	outer := &http.Server{Handler: http.HandlerFunc(p.admit), ReadHeaderTimeout: time.Minute, ErrorLog: p.log}
	inner := &http.Server{Handler: http.HandlerFunc(p.forwardOpened), ConnContext: withOrigin, ReadHeaderTimeout: time.Minute, ErrorLog: p.log}
	go func() { _ = inner.Serve(p.opened) }() // it ends only when closed
	defer p.recorder.close()
	defer p.transport.CloseIdleConnections()
	defer inner.Close()
	defer context.AfterFunc(ctx, func() { _ = outer.Close() })()
	if err := outer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// admit takes what arrives on the proxy's port.
func (p *proxy) admit(w http.ResponseWriter, r *http.Request) {
	scheme, given, _ := strings.Cut(r.Header.Get("Proxy-Authorization"), " ")
	switch {
	case !strings.EqualFold(scheme, "Basic") || subtle.ConstantTimeCompare([]byte(given), []byte(p.login)) != 1:
		w.Header().Set("Proxy-Authenticate", `Basic realm="crux"`) // git sends its login only when asked
		http.Error(w, "this proxy serves one agent of crux, with the login in its HTTPS_PROXY", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		p.connects.ServeHTTP(w, r)
	case r.URL.IsAbs():
		p.forward(w, r, *r.URL)
	default:
		http.Error(w, "this is a proxy; ask it for a whole URL", http.StatusBadRequest)
	}
}

// forwardOpened takes a request from inside a connection. It goes where the
// connection was to go, whatever its Host header says.
func (p *proxy) forwardOpened(w http.ResponseWriter, r *http.Request) {
	origin, _ := r.Context().Value(originKey{}).(url.URL)
	target := *r.URL
	target.Scheme, target.Host = origin.Scheme, strings.TrimSuffix(origin.Host, ":"+defaultPort(origin.Scheme))
	p.forward(w, r, target)
}
