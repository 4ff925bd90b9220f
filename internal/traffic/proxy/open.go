package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/elazarl/goproxy"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// open answers a CONNECT to a listed host in that host's place.
func (p *proxy) open(r *http.Request, client net.Conn, ctx *goproxy.ProxyCtx) {
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n") // the read fails too
	conn := &openedConn{Conn: client, reader: bufio.NewReader(client), origin: url.URL{Scheme: "http", Host: r.URL.Host}}
	first, err := conn.reader.Peek(1)
	if err != nil {
		_ = client.Close()
		return
	}
	if first[0] != tlsHandshake {
		p.opened.give(conn) // Node tunnels plain HTTP too
		return
	}
	conn.origin.Scheme = "https"
	secure := tls.Server(conn, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return p.identity(r.URL.Host, ctx)
	}})
	if err := secure.Handshake(); err != nil {
		p.log.Printf("a client broke off TLS for %s, so it may not trust the certificates in its SSL_CERT_FILE: %v", r.URL.Host, err)
		_ = client.Close()
		return
	}
	p.opened.give(secure)
}

// identity returns the certificate to show for a host.
func (p *proxy) identity(host string, ctx *goproxy.ProxyCtx) (*tls.Config, error) {
	known, _ := p.signed.Load(host)
	if config, ok := known.(*tls.Config); ok {
		return config, nil
	}
	config, err := p.sign(host, ctx)
	if err == nil {
		config.NextProtos = []string{"h2", "http/1.1"}
		p.signed.Store(host, config)
	}
	return config, err
}

// openedConn is a client's connection that knows where it was to go.
type openedConn struct {
	net.Conn
	reader *bufio.Reader
	origin url.URL
}

func (c *openedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

type originKey struct{}

func withOrigin(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if opened, ok := conn.(*openedConn); ok {
		return context.WithValue(ctx, originKey{}, opened.origin)
	}
	return ctx
}

// handover is a listener for connections that are open already.
type handover struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newHandover() *handover {
	return &handover{conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (h *handover) give(conn net.Conn) {
	select {
	case h.conns <- conn:
	case <-h.closed:
		_ = conn.Close()
	}
}

func (h *handover) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handover) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}

func (h *handover) Addr() net.Addr { return &net.TCPAddr{} }
