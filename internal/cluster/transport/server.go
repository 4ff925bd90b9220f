package transport

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// JoinTimeout limits a join. It leaves the hub time to clean up after an earlier node of that name.
const JoinTimeout = 20 * time.Second

// Access is what a client of the built-in server may do.
type Access int

// AccessNone cannot connect, AccessJoin may only say hello, and AccessMember has a node's rights.
const (
	AccessNone Access = iota
	AccessJoin
	AccessMember
)

// Server is the NATS server that is built into the hub.
type Server struct {
	nats      *server.Server
	team      string
	secret    string
	authorize func(node, secret string) Access
	// Pin is the digest of its public key.
	Pin string

	mu sync.Mutex
	// clients holds the ids of the members' connections, by node.
	clients map[string][]uint64
}

// Serve starts a server that keeps its files in dir, and connects the hub to it.
func Serve(team, listen, dir string, authorize func(node, secret string) Access) (*Server, *Conn, error) {
	certificate, err := loadCertificate(filepath.Join(dir, "tls.pem"))
	if err != nil {
		return nil, nil, err
	}
	s := &Server{team: team, secret: rand.Text(), authorize: authorize, Pin: pinOf(certificate.Leaf), clients: map[string][]uint64{}}
	host, port, _ := net.SplitHostPort(listen) // the config has been validated
	options := &server.Options{
		Host: host, NoSigs: true, JetStream: true, StoreDir: dir, CustomClientAuthentication: s, AuthTimeout: 10, TLSTimeout: 10,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13}, PingInterval: 10 * time.Second,
	}
	options.Port, _ = strconv.Atoi(port)
	if err := os.RemoveAll(filepath.Join(dir, "jetstream")); err != nil { // no stream outlasts its hub
		return nil, nil, err
	}
	if s.nats, err = server.NewServer(options); err != nil {
		return nil, nil, err
	}
	failed := make(fatalLogger, 1)
	s.nats.SetLogger(failed, false, false)
	s.nats.Start()
	var conn *Conn
	switch {
	case len(failed) > 0:
		err = fmt.Errorf("cannot listen on %s (%s); free that port, or change hub.listen", listen, <-failed)
	case !s.nats.ReadyForConnections(10 * requestTimeout):
		err = errors.New("the hub's NATS server did not start")
	default:
		conn, err = s.connect("")
	}
	if err != nil {
		s.Close()
		return nil, nil, err
	}
	return s, conn, nil
}

// connect connects the hub to a node's account.
func (s *Server) connect(node string) (*Conn, error) {
	conn, err := connect(Address{Team: s.team}, "", []nats.Option{nats.InProcessServer(s.nats), nats.UserInfo(node, s.secret)})
	if err != nil {
		return nil, err
	}
	conn.server = s
	return conn, nil
}

// Check implements server.Authentication.
func (s *Server) Check(client server.ClientAuthentication) bool {
	login := client.GetOpts()
	s.mu.Lock()
	defer s.mu.Unlock()
	node := login.Username
	user := &server.User{Username: login.Username}
	_, rights := Subjects(s.team, node)
	access := s.authorize(node, login.Password)
	switch {
	case subtle.ConstantTimeCompare([]byte(login.Password), []byte(s.secret)) == 1: // the hub itself
	case access == AccessJoin:
		// The server checks a secret only once, so the connection must not outlive the invitation.
		user.Permissions = joinRights(namesOf(s.team, node)).permissions()
		user.ConnectionDeadline = time.Now().Add(JoinTimeout)
	case access == AccessMember:
		user.Permissions = rights.permissions()
		open := slices.DeleteFunc(s.clients[node], func(id uint64) bool { return s.nats.GetClient(id) == nil })
		s.clients[node] = append(open, client.GetID())
	default:
		return false
	}
	user.Account = s.account(node)
	client.RegisterUser(user)
	return true
}

// account returns the NATS account that a node shares only with the hub. Rights alone would not isolate
// nodes, since the server sends a response to any subject of the account that a client names.
func (s *Server) account(node string) *server.Account {
	account, isNew := s.nats.LookupOrRegisterAccount(namesOf(s.team, node).id)
	if isNew {
		_ = account.EnableJetStream(nil, nil) // if this fails, CreateStreams reports it
	}
	return account
}

func (r Rights) permissions() *server.Permissions {
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: r.Publish},
		Subscribe: &server.SubjectPermission{Allow: r.Subscribe},
	}
}

// Disconnect closes the connections that a node has made as a member.
func (s *Server) Disconnect(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range s.clients[node] {
		_ = s.nats.DisconnectClientByID(id) // it may have disconnected already
	}
}

// Close stops the server.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// AdvertisedURLs returns the URLs at which other machines may reach a server that listens on an address.
func AdvertisedURLs(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return "tls://" + listen
	}
	var urls []string
	addresses, _ := net.InterfaceAddrs() // if this fails, there is still loopback
	for _, address := range addresses {
		network, ok := address.(*net.IPNet)
		if ok && network.IP.IsGlobalUnicast() && network.IP.To4() != nil {
			urls = append(urls, "tls://"+net.JoinHostPort(network.IP.String(), port))
		}
	}
	return strings.Join(append(urls, "tls://127.0.0.1:"+port), ",")
}

// fatalLogger is a server.Logger that keeps only the first fatal error, which says why the server cannot start.
type fatalLogger chan string

func (f fatalLogger) Fatalf(format string, args ...any) {
	select {
	case f <- fmt.Sprintf(format, args...):
	default:
	}
}

func (fatalLogger) Noticef(string, ...any) {}
func (fatalLogger) Warnf(string, ...any)   {}
func (fatalLogger) Errorf(string, ...any)  {}
func (fatalLogger) Debugf(string, ...any)  {}
func (fatalLogger) Tracef(string, ...any)  {}
