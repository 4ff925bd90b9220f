package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/elazarl/goproxy"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// intercept answers a CONNECT to a listed host as if it were that host.
func (p *proxy) intercept(r *http.Request, client net.Conn, ctx *goproxy.ProxyCtx) {
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n") // if this fails, so does the read
	conn := &interceptedConn{Conn: client, reader: bufio.NewReader(client), origin: url.URL{Scheme: "http", Host: r.URL.Host}}
	first, err := conn.reader.Peek(1)
	if err != nil {
		_ = client.Close()
		return
	}
	if first[0] != tlsHandshake {
		p.intercepted.add(conn) // Node tunnels plain HTTP too
		return
	}
	conn.origin.Scheme = "https"
	secure := tls.Server(conn, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return p.tlsConfig(r.URL.Host, ctx)
	}})
	if err := secure.Handshake(); err != nil {
		p.log.Printf("a client broke off TLS for %s, so it may not trust the certificates in its SSL_CERT_FILE: %v", r.URL.Host, err)
		_ = client.Close()
		return
	}
	p.intercepted.add(secure)
}

// tlsConfig returns the configuration with the certificate to present for a host.
func (p *proxy) tlsConfig(host string, ctx *goproxy.ProxyCtx) (*tls.Config, error) {
	known, _ := p.tlsConfigs.Load(host)
	if config, ok := known.(*tls.Config); ok {
		return config, nil
	}
	config, err := p.sign(host, ctx)
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{"h2", "http/1.1"}
	p.tlsConfigs.Store(host, config)
	return config, nil
}

// interceptedConn is a client's connection, with the origin that its CONNECT named.
type interceptedConn struct {
	net.Conn
	reader *bufio.Reader
	origin url.URL
}

func (c *interceptedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

type originKey struct{}

func withOrigin(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if intercepted, ok := conn.(*interceptedConn); ok {
		return context.WithValue(ctx, originKey{}, intercepted.origin)
	}
	return ctx
}
