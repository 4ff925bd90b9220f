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

// address identifies a page. Its host is always loopback, whatever host the browser reports.
type address struct {
	Port   int    `json:"port"`
	Target string `json:"target"`
}

func hostPort(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// target is an entry of a browser's list of pages, workers and frames. The one used last comes first.
type target struct{ ID, Type, URL, Title string }

// matches reports whether the target is a page with match in its URL or title. An empty match
// fits any page but a blank one and the browser's built-in ones.
func (t target) matches(match string) bool {
	scheme, _, _ := strings.Cut(t.URL, ":")
	switch {
	case t.Type != "page" && t.Type != "webview", scheme == "devtools", strings.HasSuffix(scheme, "-extension"):
		return false
	case strings.HasPrefix(match, "http://"), strings.HasPrefix(match, "https://"):
		return strings.HasPrefix(t.URL, match) // a prefix, so that a search for the URL does not match
	case match != "":
		return strings.Contains(t.URL, match) || strings.Contains(html.UnescapeString(t.Title), match)
	}
	return !slices.Contains([]string{"", "about", "chrome", "chrome-untrusted", "chrome-search", "edge", "brave"}, scheme)
}

// findPage finds the matching page of a program that no other agent uses.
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
		return nil, fmt.Errorf("no browser answers on port %d; start it with %s=%d and a %s of its own",
			port, portFlag, port, profileFlag)
	}
	return targets, nil
}

// browserSocket returns the path of the WebSocket for the browser as a whole, and whether the port answers.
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

// firstVisible returns the first of the pages that is visible, or else the first.
func firstVisible(ctx context.Context, port int, targets []target) target {
	if len(targets) == 1 {
		return targets[0]
	}
	for _, t := range targets {
		if (address{port, t.ID}).isVisible(ctx) {
			return t
		}
	}
	return targets[0]
}

func (a address) isVisible(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout/5) // a tab in the background may be frozen
	defer cancel()
	c, err := dial(ctx, a)
	if err != nil {
		return false
	}
	defer c.disconnect(errClosed)
	result, err := cdp.Call(ctx, c.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "document.hidden"})
	return err == nil && result.Result != nil && string(result.Result.Value) == "false"
}

// getJSON reads JSON from a debug port, and reports whether it could. It uses no proxy and
// follows no redirect, so the request stays on loopback.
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
