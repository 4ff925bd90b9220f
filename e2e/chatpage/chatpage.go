// Package chatpage serves the chat pages that the tests of browser agents talk to.
// The last line of a prompt says how the page answers; chat.js lists the verbs.
package chatpage

import (
	"embed"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

//go:embed chat.html chat.js
var files embed.FS

// Site is a server of chat pages on loopback. A page's query picks its habits.
type Site struct {
	URL     string
	mutex   sync.Mutex
	prompts []string
	gates   map[string]chan struct{}
}

// Start serves until the test ends.
func Start(t testing.TB) *Site {
	site := &Site{gates: map[string]chan struct{}{}}
	mux := http.NewServeMux()
	mux.Handle("/chat.js", http.FileServerFS(files))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "chat.html") })
	mux.HandleFunc("POST /prompt", func(_ http.ResponseWriter, r *http.Request) {
		prompt, _ := io.ReadAll(r.Body)
		site.mutex.Lock()
		defer site.mutex.Unlock()
		site.prompts = append(site.prompts, string(prompt))
	})
	mux.HandleFunc("/gate/{name}", func(_ http.ResponseWriter, r *http.Request) {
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

func (s *Site) gate(name string) chan struct{} {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.gates[name] == nil {
		s.gates[name] = make(chan struct{})
	}
	return s.gates[name]
}

// Open lets the pages that wait at a gate go on, now and later.
func (s *Site) Open(gate string) { close(s.gate(gate)) }

// Prompts returns all that the pages have been sent.
func (s *Site) Prompts() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.prompts)
}
