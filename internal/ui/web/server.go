// Package web serves the page and its routes on loopback. It is one more client of
// the supervisor's API, and outlasts the supervisor. Scripts run only in workers.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"crux/internal/api"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
)

// clientTimeout is how long a client may take to send a request, or to take a write.
const clientTimeout = 30 * time.Second

// Options is what a Server needs of the command line's world.
type Options struct {
	Client *api.Client
	// Dir is the folder that recon looks from, and Release is crux's version.
	Dir, Release string
	// Script finds the connector of a name, and Session prepares a chat with one.
	// They are the commands' own, so that the page trusts no script that those do not.
	Script  func(name string) (catalog.Script, error)
	Session func(ChatRequest) (catalog.Script, session.Settings, error)
}

// Server is the page of one project.
type Server struct {
	options     Options
	listener    net.Listener
	port, token string
	chats       chats
	// inFlight is held for reading by every request, so that the end can wait for them.
	inFlight sync.RWMutex
	// scriptsMu keeps two changes of scripts apart.
	scriptsMu sync.Mutex
}

// Listen takes a port of loopback, or any free one for 0.
func Listen(port int, options Options) (*Server, error) {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	port = listener.Addr().(*net.TCPAddr).Port
	return &Server{options: options, listener: listener, port: strconv.Itoa(port), token: rand.Text()}, nil
}

// URL opens the page. It holds the token.
func (s *Server) URL() string { return fmt.Sprintf("http://127.0.0.1:%s/?token=%s", s.port, s.token) }

// Serve answers until ctx ends, and returns once all that it started is gone.
func (s *Server) Serve(ctx context.Context) error {
	guarded := s.guard(s.newMux())
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.inFlight.TryRLock() {
				defer s.inFlight.RUnlock()
				guarded.ServeHTTP(w, r)
			}
		}),
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ReadTimeout:    clientTimeout,
		MaxHeaderBytes: 256 << 10, // every server on loopback adds its cookies
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(s.listener)
	_ = server.Close() // ends the requests also if Serve failed by itself
	s.inFlight.Lock()
	defer s.inFlight.Unlock()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
