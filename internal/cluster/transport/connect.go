package transport

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrRefused means that the server has rejected the credentials.
var ErrRefused = nats.ErrAuthorization

var errWrongCertificate = errors.New("its certificate is not the hub's")

// Address says where a team's NATS servers are, and how to verify them.
type Address struct {
	Team string `json:"team"`
	// URL is a comma-separated list.
	URL string `json:"url"`
	// Pin is the digest of the built-in server's public key, or "" for the user's servers.
	// CA is the authority that signed the certificates of those, in PEM.
	Pin string `json:"pin,omitempty"`
	CA  string `json:"ca,omitempty"`
}

// Login says who connects.
type Login struct {
	// Node is "" for the hub.
	Node string
	// Secret is for the built-in server, and Creds is a credentials file for the user's servers.
	Secret, Creds string
	// KeepTrying makes Connect succeed even if no server answers yet, and connect in the background.
	KeepTrying bool
}

// Conn is a connection that reconnects by itself.
type Conn struct {
	nats *nats.Conn
	js   jetstream.JetStream
	team string
	// server is set if the server runs in this process.
	server *Server

	mu sync.Mutex
	// changed is closed when the connection is next made or lost.
	changed   chan struct{}
	lastError error
}

// Connect connects over TLS. Only the user's servers on loopback may do without it.
func Connect(address Address, login Login) (*Conn, error) {
	options := []nats.Option{nats.RetryOnFailedConnect(login.KeepTrying)}
	if login.Node == "" { // a hub keeps trying, so that it survives a mistake in the servers' settings
		options = append(options, nats.IgnoreAuthErrorAbort())
	}
	if login.Creds != "" {
		option, err := credentials(login.Creds)
		if err != nil {
			return nil, err
		}
		options = append(options, option)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	switch {
	case address.Pin != "":
		config.InsecureSkipVerify = true // the pin replaces the checks of authority and host name
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if pinOf(state.PeerCertificates[0]) != address.Pin {
				return errWrongCertificate
			}
			return nil
		}
		options = append(options,
			nats.Secure(config), nats.UserInfo(login.Node, login.Secret), nats.IgnoreDiscoveredServers(), nats.DontRandomize())
	case address.CA != "":
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(address.CA)) {
			return nil, errors.New("hub.ca holds no certificate; name a PEM file")
		}
		fallthrough
	case !allOnLoopback(address.URL):
		options = append(options, nats.Secure(config))
	}
	return connect(address, login.Node, options)
}

func connect(address Address, node string, options []nats.Option) (c *Conn, err error) {
	c = &Conn{team: address.Team, changed: make(chan struct{})}
	inbox := teamRoot(address.Team) + "._inbox" // no node's name is escaped to this
	if node != "" {
		inbox = namesOf(address.Team, node).inbox()
	}
	first := c.changed
	made := func(*nats.Conn) { c.signalChange(nil) }
	c.nats, err = nats.Connect(address.URL, append(options,
		nats.Name(strings.TrimSpace("crux "+node)), nats.CustomInboxPrefix(inbox), nats.Timeout(requestTimeout),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryDelay), nats.ReconnectJitter(retryDelay/2, retryDelay/2),
		// With no buffer, a message sent while the connection is down fails, and is not replayed later.
		nats.ReconnectBufSize(-1), nats.PingInterval(2*time.Second), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(2*LeaseTimeout),
		nats.ConnectHandler(made), nats.ReconnectHandler(made),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { c.signalChange(err) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { c.setError(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.setError(err) }),
	)...)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", StripCredentials(address.URL), err)
	}
	if c.nats.IsConnected() {
		<-first // if this first change were signalled later, it would end the first term for no reason
	}
	c.js, err = jetstream.New(c.nats, jetstream.WithDefaultTimeout(requestTimeout))
	return c, err
}

func (c *Conn) setError(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastError = err
}

func (c *Conn) signalChange(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.changed)
	c.changed = make(chan struct{})
	c.lastError = err
}

// Changed returns a channel that is closed when the connection is next made or lost.
func (c *Conn) Changed() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}

// LastError returns why the connection is down, or what the server last refused, or nil.
func (c *Conn) LastError() error {
	connected := c.nats.IsConnected()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lastError == nil && !connected {
		return nats.ErrNoServers
	}
	return c.lastError
}

// ClosedError returns why the connection has stopped reconnecting, mostly ErrRefused, or nil if it has not.
func (c *Conn) ClosedError() error {
	if !c.nats.IsClosed() {
		return nil
	}
	return cmp.Or(c.nats.LastError(), nats.ErrConnectionClosed)
}

// Close sends what is buffered, and ends the connection.
func (c *Conn) Close() { c.nats.Close() }

func credentials(path string) (nats.Option, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the NATS credentials: %w", err)
	}
	if bytes.Contains(data, []byte("NATS USER JWT")) {
		return nats.UserCredentials(path), nil
	}
	option, err := nats.NkeyOptionFromSeed(path)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a .creds file nor a user's NKey seed; ask the operator of your NATS servers for one", path)
	}
	return option, nil
}

func allOnLoopback(urls string) bool {
	for server := range strings.SplitSeq(urls, ",") {
		address, err := url.Parse(server)
		if err != nil || address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
			return false
		}
	}
	return true
}

// StripCredentials removes the user names and passwords from a list of URLs.
func StripCredentials(urls string) string {
	servers := strings.Split(urls, ",")
	for i, server := range servers {
		if address, err := url.Parse(server); err == nil {
			address.User = nil
			servers[i] = address.String()
		}
	}
	return strings.Join(servers, ",")
}
