// Package web serves the web page and its HTTP API on loopback. It is a client of the supervisor's API, and keeps
// running when the supervisor stops. Connector scripts run only in child processes.
//
// Start with routes.go, which lists every route. guard.go checks each request first. The page is in page/, and
// starts at page/app.js.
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

// clientTimeout is how long a client may take to send a request, or to accept a write.
const clientTimeout = 30 * time.Second

// Options is what a Server gets from the command line.
type Options struct {
	Client *api.Client
	// Dir is the folder that recon looks from, and Release is crux's version.
	Dir, Release string
	// Script finds a connector by name, and Session prepares a chat with one. They are the functions that the commands
	// use, so the page trusts no script that those do not.
	Script  func(name string) (catalog.Script, error)
	Session func(ChatRequest) (catalog.Script, session.Settings, error)
}

// Server is the page of one project.
type Server struct {
	options     Options
	listener    net.Listener
	port, token string
	chats       chats
	// inFlight is read-locked by every request, so that Serve can wait for them.
	inFlight sync.RWMutex
	// scriptsMu lets one request at a time change scripts.
	scriptsMu sync.Mutex
}

// Listen listens on a port of loopback, or on any free one for 0.
func Listen(port int, options Options) (*Server, error) {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	port = listener.Addr().(*net.TCPAddr).Port
	return &Server{options: options, listener: listener, port: strconv.Itoa(port), token: rand.Text()}, nil
}

// URL returns the page's address, with the token.
func (s *Server) URL() string { return fmt.Sprintf("http://127.0.0.1:%s/?token=%s", s.port, s.token) }

// Serve handles requests until ctx ends, and returns once all of them have ended.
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
