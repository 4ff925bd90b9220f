package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
)

const blankURL = "about:blank"

// address says where a page is. Its host is always loopback, whatever the browser claims.
type address struct {
	Port   int    `json:"port"`
	Target string `json:"target"`
}

func hostPort(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// target is an entry of a browser's list, in which the one used last comes first.
type target struct{ ID, Type, URL, Title string }

// matches leaves out workers, frames and the browser's own pages. A match may name a blank page.
func (t target) matches(match string) bool {
	scheme, _, _ := strings.Cut(t.URL, ":")
	switch {
	case t.Type != "page" && t.Type != "webview", scheme == "devtools", strings.HasSuffix(scheme, "-extension"):
		return false
	case strings.HasPrefix(match, "http://"), strings.HasPrefix(match, "https://"):
		return strings.HasPrefix(t.URL, match) // and not a search for it
	case match != "":
		return strings.Contains(t.URL, match) || strings.Contains(html.UnescapeString(t.Title), match)
	}
	return !slices.Contains([]string{"", "about", "chrome", "chrome-untrusted", "chrome-search", "edge", "brave"}, scheme)
}

// findPage finds the page that is wanted, in a program that is the owner's alone.
func findPage(ctx context.Context, port int, match string) (address, error) {
	targets, err := listTargets(ctx, port)
	if err != nil {
		return address{}, err
	}
	targets = slices.DeleteFunc(targets, func(t target) bool { return !t.matches(match) })
	if len(targets) == 0 {
		return address{}, noMatchError(port, match)
	}
	return address{port, firstVisible(ctx, port, targets).ID}, nil
}

func listTargets(ctx context.Context, port int) (targets []target, err error) {
	if !getJSON(ctx, port, "/json/list", &targets) {
		return nil, fmt.Errorf("no browser answers on port %d; start it with %s=%d and a %s of its own", port, portFlag, port, profileFlag)
	}
	return targets, nil
}

// browserSocket returns the path of the browser's own socket, and whether the port answers.
func browserSocket(ctx context.Context, port int) (path string, answers bool) {
	var version struct{ WebSocketDebuggerURL string }
	if !getJSON(ctx, port, "/json/version", &version) {
		return "", false
	}
	if socket, err := url.Parse(version.WebSocketDebuggerURL); err == nil {
		path = socket.Path
	}
	return path, true
}

func noMatchError(port int, match string) error {
	if match == "" {
		return fmt.Errorf("the browser on port %d shows no page; open the agent's page in it", port)
	}
	return fmt.Errorf("no page on port %d has %q in its URL or title; open it, or correct `match`", port, match)
}

// firstVisible returns the first of some pages that is visible, or else the first.
func firstVisible(ctx context.Context, port int, targets []target) target {
	for _, t := range targets {
		if len(targets) == 1 || (address{port, t.ID}).isVisible(ctx) {
			return t
		}
	}
	return targets[0]
}

func (a address) isVisible(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout/5) // a tab in the background may be frozen
	defer cancel()
	l, err := dial(ctx, a)
	if err != nil {
		return false
	}
	defer l.disconnect(errClosed)
	result, err := cdp.Call(ctx, l.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "document.hidden"})
	return err == nil && result.Result != nil && string(result.Result.Value) == "false"
}

// getJSON reads JSON from a debug port, with no proxy and no redirect to lead it off loopback.
func getJSON(ctx context.Context, port int, path string, into any) bool {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+hostPort(port)+path, nil)
	if err != nil {
		return false
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return json.NewDecoder(io.LimitReader(response.Body, 64<<20)).Decode(into) == nil
}
