// Package mockapi stands in for a model's API on loopback, so that tests can
// drive real agents without a key, a network or a wait.
//
// Keywords in the newest user text script the turn. Without one, the reply is
// DefaultReply.
//
//	SAY:text          reply with the rest of the line; \n in it is a line break,
//	                  and $RESULTS is what the turn's tool calls returned
//	LONG:n            reply with LongReply(n)
//	BASH:command      call the shell tool with the rest of the line
//	READ:path         call the tool that reads a file
//	EDIT:path a => b  call the tool that edits a file, to make its line a into b
//	WRITE:path        call the tool that writes a file, with Written
//	ASK:question      call the tool that asks the user the rest of the line
//	TOOL:name {json}  call any tool; the input is optional
//	CRUX:name {json}  call one of crux's tools, whatever the agent calls it
//	FAIL:kind         fail every request; FAIL:kind*n fails only the first n
//	HOLD:name         send nothing until Release(name)
//	THINK:name        stream thoughts until Release(name), and then reply
//	STALL:name        send half of the reply, and the rest after Release(name)
//	STOP:tokens       end the reply as one that has reached the limit on output tokens
//	REST:script       use the rest of the line as the script if the agent asks the model to continue
//
// The kinds of failure are 400, 401, 429 (retry after a second), 429-slow
// (after 50 seconds), 500, 529, credit, limit (a usage limit that ends at
// LimitReset), too-long (the context is full) and drop (the connection closes).
//
// Tool calls are made one per request, in the order written, and the reply
// follows the last result. A result that crux gives in pages is read to its end.
// "The rest of the line" includes any keywords in it, so a reply can script the agent that it is passed on to.
//
// script.go turns the keywords into an answer. The other files each decode and encode one provider's wire format.
package mockapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Request is one call that an agent made, in a form that is the same for every API.
type Request struct {
	// Text is the newest user text, without the notes that the agent adds.
	Text          string
	System, Model string
	History       []Entry
	// Tools names the tools on offer, and Results holds what the calls since
	// Text returned.
	Tools   []string
	Results []string
	// IsSide marks a request that is not part of a turn, such as one for a title.
	// Keywords do not apply to it.
	IsSide bool
}

// Entry is one piece of a conversation. Its role is "user", "assistant", "tool"
// for a tool's result, or "note" for what the agent added by itself.
type Entry struct{ Role, Text string }

// Server is a running mock. It is safe for concurrent use.
type Server struct {
	// URL is the base address, with no path.
	URL string

	// limitReset never changes.
	limitReset time.Time
	http       *httptest.Server

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced at every change
	requests []Request
	released map[string]bool
	refusals map[string]int // counts the failures that were sent, by the request's text
	scripts  []func(Request) string
}

// apis lists the wire formats that the mock speaks.
var apis = []func(*Server, *http.ServeMux){
	(*Server).routeAnthropic,
	(*Server).routeResponses,
	(*Server).routeGemini,
}

// Start serves on a free loopback port until Close.
func Start() *Server { return start(httptest.NewServer) }

// StartTLS is Start with HTTPS, using a self-signed certificate.
func StartTLS() *Server { return start(newTLSServer) }

func start(serve func(http.Handler) *httptest.Server) *Server {
	s := &Server{
		changed:    make(chan struct{}),
		released:   map[string]bool{},
		refusals:   map[string]int{},
		limitReset: time.Now().Add(2 * time.Hour).Truncate(time.Minute),
	}
	mux := http.NewServeMux()
	for _, route := range apis {
		route(s, mux)
	}
	s.http = serve(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server, and drops the turns that it still holds.
func (s *Server) Close() {
	s.http.Listener.Close() // first, so that an agent's retry is not held again
	s.http.CloseClientConnections()
	s.http.Close()
}

// Requests returns every request so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Wait returns the first request, past or future, that matches.
func (s *Server) Wait(ctx context.Context, match func(Request) bool) (Request, error) {
	for {
		changed := s.nextChange()
		requests := s.Requests()
		if i := slices.IndexFunc(requests, match); i >= 0 {
			return requests[i], nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Request{}, fmt.Errorf("none of %d requests matched: %w", len(requests), ctx.Err())
		}
	}
}

// Containing matches the requests of a turn whose text holds the given part.
func Containing(part string) func(Request) bool {
	return func(r Request) bool { return !r.IsSide && strings.Contains(r.Text, part) }
}

// Release lets every turn with a HOLD, THINK or STALL of this name continue, now and in future.
func (s *Server) Release(name string) {
	s.change(func() { s.released[name] = true })
}

// LimitReset is when the limit of FAIL:limit ends: two hours after Start.
func (s *Server) LimitReset() time.Time { return s.limitReset }

// Script makes the mock answer every text that contains part as if it ended with the given keywords.
func (s *Server) Script(part, keywords string) {
	s.ScriptFunc(func(r Request) string {
		if strings.Contains(r.Text, part) {
			return keywords
		}
		return ""
	})
}

// ScriptFunc is Script for a model that goes by the whole conversation. The mock calls script for
// one request of a turn at a time, and adds the keywords that it returns.
func (s *Server) ScriptFunc(script func(Request) (keywords string)) {
	s.change(func() { s.scripts = append(s.scripts, script) })
}

// answer records a request and decides what it gets.
func (s *Server) answer(request Request) answer {
	var next answer
	s.change(func() {
		s.requests = append(s.requests, request)
		for _, script := range s.scripts {
			if request.IsSide {
				break
			}
			if keywords := script(request); keywords != "" {
				request.Text += "\n" + keywords
			}
		}
		next = decide(request, s.refusals[request.Text])
		if next.failure != "" {
			s.refusals[request.Text]++
		}
	})
	return next
}

// awaitRelease waits for the Release of a name, if there is one. It returns false if the agent disconnects first.
func (s *Server) awaitRelease(ctx context.Context, name string) bool {
	for {
		s.mu.Lock()
		open := name == "" || s.released[name]
		changed := s.changed
		s.mu.Unlock()
		if open {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (s *Server) nextChange() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}
