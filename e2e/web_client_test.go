//go:build e2e

package e2e

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// webClient is a running `crux web`, as a plain client sees it.
type webClient struct {
	*team
	process                *exec.Cmd
	address, origin, token string
	port                   string
}

type webBody map[string]any

// startWebClient runs `crux web --json`, on any free port unless flags are given.
func (tm *team) startWebClient(flags ...string) *webClient {
	tm.Helper()
	if flags == nil {
		flags = []string{"--port", "0"}
	}
	return tm.startWebOf(daemonFor(tm), flags...)
}

func (tm *team) startWebOf(program string, flags ...string) *webClient {
	tm.Helper()
	w := &webClient{team: tm, process: exec.Command(program, append([]string{"web", "--json"}, flags...)...)}
	w.process.Dir, w.process.Env = tm.root, tm.environ()
	out, err := w.process.StdoutPipe()
	must(tm, err)
	must(tm, w.process.Start())
	tm.Cleanup(w.stop)
	first, err := bufio.NewReader(out).ReadString('\n')
	must(tm, err)
	w.address = unmarshal[map[string]string](tm, first)["url"]
	parsed, err := url.Parse(w.address)
	must(tm, err)
	w.origin, w.port, w.token = "http://"+parsed.Host, parsed.Port(), parsed.Query().Get("token")
	return w
}

// webWithoutTeam is for the routes that look for agents: its PATH has none. Each of
// their requests starts the program again, which is slow with the race detector.
func webWithoutTeam(t *testing.T, program string) *webClient {
	t.Parallel()
	tm := newTeam(t, oneFake)
	tm.env["FAKEACP_LOG"] = filepath.Join(tm.logs, "acp.log")
	tm.confine(t.TempDir(), "cat", "ps", "sh", "tmux")
	return tm.startWebOf(program, "--port", "0")
}

func (w *webClient) stop() {
	if w.process.ProcessState == nil {
		must(w, w.process.Process.Signal(syscall.SIGTERM))
		must(w, w.process.Wait())
	}
}

// send makes a request such as "GET /api/status", with only the given headers. A
// body that is no string goes as JSON.
func (w *webClient) send(route string, body any, headers ...string) *http.Response {
	w.Helper()
	text, isText := body.(string)
	if !isText && body != nil {
		data, err := json.Marshal(body)
		must(w, err)
		text = string(data)
	}
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	w.Cleanup(cancel)
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, w.origin+path, strings.NewReader(text))
	must(w, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(w, err)
	return response
}

func (w *webClient) bearer() string { return "Authorization: Bearer " + w.token }

// bare makes a request that must end with a status, and adds no token.
func (w *webClient) bare(status int, route string, body any, headers ...string) (string, http.Header) {
	w.Helper()
	response := w.send(route, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(w, err)
	if response.StatusCode != status {
		w.Fatalf("%s %q gave %d, want %d: %.600s", route, headers, response.StatusCode, status, text)
	}
	return strings.TrimSuffix(string(text), "\n"), response.Header
}

func (w *webClient) gives(status int, route string, body any) string {
	w.Helper()
	text, _ := w.bare(status, route, body, w.bearer())
	return text
}

func (w *webClient) ok(route string, body any) string {
	w.Helper()
	return w.gives(http.StatusOK, route, body)
}

func (w *webClient) fields(route string, body any) webBody {
	w.Helper()
	return unmarshal[webBody](w.team, w.ok(route, body))
}

// webStream is an answer of one JSON object a line.
type webStream struct {
	*team
	io.Closer
	lines *bufio.Reader
}

func (w *webClient) stream(route string, body any) webStream {
	w.Helper()
	response := w.send(route, body, w.bearer()) //nolint:bodyclose // it ends with the test
	equal(w, response.StatusCode, http.StatusOK)
	return webStream{w.team, response.Body, bufio.NewReader(response.Body)}
}

// next skips to the line that has a key and holds a text, and returns the key's value.
func (s webStream) next(key, part string) string {
	s.Helper()
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			s.Fatalf("waiting for %q with %q: %v", key, part, err)
		}
		if value, ok := unmarshal[map[string]json.RawMessage](s.team, line)[key]; ok && strings.Contains(line, part) {
			return string(value)
		}
	}
}
