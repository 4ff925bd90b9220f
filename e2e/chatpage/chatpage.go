// Package chatpage serves the chat pages that the tests of browser agents talk to.
// The last line of a prompt says how the page answers; chat.js lists the verbs.
// A gate here is a signal from the test, unrelated to a task's gates: a page waits at it until OpenGate.
package chatpage

import (
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

//go:embed chat.html chat.js
var files embed.FS

// Site is a server of chat pages on loopback. A page's query string turns on its quirks.
type Site struct {
	URL     string
	mu      sync.Mutex
	prompts []string
	// pages holds the host and the path of the page that sent each prompt.
	pages []string
	gates map[string]chan struct{}
	// drawn receives a value when a page has drawn all that its stream has sent.
	drawn chan struct{}
}

// Start serves until the test ends.
func Start(t testing.TB) *Site {
	site := &Site{gates: map[string]chan struct{}{}, drawn: make(chan struct{}, 1)}
	mux := http.NewServeMux()
	mux.Handle("/chat.js", http.FileServerFS(files))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "chat.html") })
	mux.HandleFunc("POST /prompt", func(_ http.ResponseWriter, r *http.Request) {
		prompt, _ := io.ReadAll(r.Body)
		site.mu.Lock()
		defer site.mu.Unlock()
		site.prompts = append(site.prompts, string(prompt))
		site.pages = append(site.pages, r.Host+r.URL.RawQuery)
	})
	mux.HandleFunc("/stream", site.stream)
	mux.HandleFunc("/drawn", func(http.ResponseWriter, *http.Request) { site.drawn <- struct{}{} })
	mux.Handle("/socket", websocket.Handler(echo))
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, strings.Replace(site.URL, "127.0.0.1", "localhost", 1), http.StatusFound)
	})
	mux.HandleFunc("/gate/{name}", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // otherwise the server would not notice the page disconnecting
		select {
		case <-site.gate(r.PathValue("name")):
		case <-r.Context().Done():
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	site.URL = server.URL
	return site
}

// echo sends each message back. At ~close it closes the connection cleanly, and at ~break without a close frame.
func echo(c *websocket.Conn) {
	const normalClosure = 1000
	var word string
	for websocket.Message.Receive(c, &word) == nil && word != "~break" {
		if word == "~close" {
			// Closing with unread messages would reset the connection.
			_ = c.WriteClose(normalClosure)
			_, _ = io.Copy(io.Discard, c)
			return
		}
		_ = websocket.Message.Send(c, word) // the page may have hung up
	}
}

// stream sends an answer a word at a time. The answer is what follows the verb of a posted prompt, or else the query.
// Words that start with ~ are directives:
//
//	~N         pause for N ms
//	~          pause until the page disconnects
//	~refuse    respond with an error
//	~no-store  set that Cache-Control header
//	~break     cut the connection once the page has reached the word !drawn; a browser drops what it has not read by then
func (s *Site) stream(w http.ResponseWriter, r *http.Request) {
	answer, _ := base64.RawStdEncoding.DecodeString(r.URL.RawQuery)
	var posted struct{ Prompt string }
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &posted) == nil {
		_, rest, _ := strings.Cut(posted.Prompt[strings.LastIndex(posted.Prompt, "\n")+1:], " ")
		answer = []byte(rest)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	format := "%s "
	if r.Header.Get("Accept") == "text/event-stream" {
		format = "data: %s\n\n"
	}
	for word := range strings.FieldsSeq(string(answer)) {
		delay := 10 * time.Millisecond
		directive, isDirective := strings.CutPrefix(word, "~")
		switch {
		case !isDirective:
			_, _ = fmt.Fprintf(w, format, word) // the page may have hung up
			w.(http.Flusher).Flush()
		case directive == "no-store":
			w.Header().Set("Cache-Control", directive)
		case directive == "break":
			select {
			case <-s.drawn:
			case <-r.Context().Done():
			}
			panic(http.ErrAbortHandler)
		case directive == "refuse":
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = io.WriteString(w, "Slow down. ")
			return
		case directive == "":
			delay = time.Hour
		default:
			delay, _ = time.ParseDuration(directive + "ms")
		}
		select {
		case <-time.After(delay):
		case <-r.Context().Done():
			return
		}
	}
}

func (s *Site) gate(name string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gates[name] == nil {
		s.gates[name] = make(chan struct{})
	}
	return s.gates[name]
}

// OpenGate lets the pages that wait at a gate continue, now and in future.
func (s *Site) OpenGate(gate string) { close(s.gate(gate)) }

// Prompts returns all that the pages have been sent.
func (s *Site) Prompts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

// PromptPages returns, for each of the Prompts, the host and the path of the page that sent it.
func (s *Site) PromptPages() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pages)
}
