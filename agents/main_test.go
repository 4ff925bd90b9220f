//go:build e2e

package agents_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"crux/agents"
	"crux/e2e/chatpage"
	"crux/internal/connector/browser"
	"crux/internal/connector/luavm"
	"crux/internal/connector/session"
	"crux/internal/proc"
	"crux/pkg/types"
)

// offline keeps a browser from reaching anything but the tests' own pages, at two origins.
const offline = "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

var thorough = flag.Bool("thorough", false, "also try each failure on the rarer kinds of page")

// port is the debug port of the browser that the tests share, started as a user would.
var port int

func TestMain(m *testing.M) {
	if err := withBrowser(m); err != nil {
		fmt.Println("these tests need Chromium:", err)
		os.Exit(1)
	}
}

func withBrowser(m *testing.M) error {
	home, err := os.MkdirTemp("", "crux")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if err := errors.Join(os.Setenv("HOME", home), os.Setenv("XDG_CACHE_HOME", home), os.Setenv(proc.MarkVariable, home)); err != nil {
		return err
	}
	// A process for each tab would take most of the tests' time.
	cmd := exec.Command(browser.Find(), "--headless", "--remote-debugging-port=0", "--user-data-dir="+home, "--process-per-site", offline, "about:blank")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	for start := time.Now(); port == 0 && time.Since(start) < time.Minute; <-time.After(20 * time.Millisecond) {
		noted, _ := os.ReadFile(filepath.Join(home, "DevToolsActivePort"))
		if line, _, whole := strings.Cut(string(noted), "\n"); whole {
			port, _ = strconv.Atoi(line)
		}
	}
	m.Run()
	return proc.Terminate(proc.Family{Root: cmd.Process.Pid})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type tab struct{ ID, URL string }

// callDebugPort calls the browser's debug port, and decodes the answer if there is something to take it.
func callDebugPort(t *testing.T, path string, into any) {
	t.Helper()
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPut, fmt.Sprint("http://127.0.0.1:", port, "/json/", path), nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	if into != nil {
		must(t, json.NewDecoder(response.Body).Decode(into))
	}
}

// site is a chat site, with the tabs that show it.
type site struct {
	*chatpage.Site
	t *testing.T
}

func newSite(t *testing.T) site {
	s := site{chatpage.Start(t), t}
	t.Cleanup(func() {
		for _, open := range s.tabs() {
			callDebugPort(t, "close/"+open.ID, nil)
		}
	})
	return s
}

func (s site) tabs() (all []tab) {
	callDebugPort(s.t, "list", &all)
	return slices.DeleteFunc(all, func(open tab) bool { return !strings.Contains(open.URL, s.URL[strings.LastIndex(s.URL, ":"):]) })
}

func (s site) await(what string, holds func() bool) {
	s.t.Helper()
	for start := time.Now(); !holds(); <-time.After(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// open opens a tab as a person would.
func (s site) open(path string) (opened tab) {
	callDebugPort(s.t, "new?"+url.QueryEscape(s.URL+path), &opened)
	s.await("the tab", func() bool { return slices.Contains(s.tabs(), tab{opened.ID, s.URL + path}) })
	return opened
}

func (s site) close(open tab) {
	callDebugPort(s.t, "close/"+open.ID, nil)
	s.await("the tab to close", func() bool {
		return !slices.ContainsFunc(s.tabs(), func(other tab) bool { return other.ID == open.ID })
	})
}

// withJSPrompts wraps a connector so that a prompt "js CODE" runs CODE in its tab, as if a person acted between
// turns.
const withJSPrompts = `
local connector = (function() %s end)()
local transact = connector.session_transact
function connector.session_transact(ctx, state, prompt)
  if prompt:sub(1, 3) == "js " then
    return { response = tostring(select(2, pcall(praxis.cdp_evaluate, state.tab, prompt:sub(4)))) }
  end
  return transact(ctx, state, prompt)
end
return connector`

// agent is a session of a browser connector.
type agent struct {
	*luavm.VM
	t *testing.T
}

type silentClient struct{}

func (silentClient) Show(session.Update)                                    {}
func (silentClient) Permit(context.Context, session.PermissionRequest) bool { return false }

func builtIn(t *testing.T, name string) string {
	source, err := agents.Files.ReadFile(name + ".lua")
	must(t, err)
	return string(source)
}

// plainPage describes the page of the skin "plain".
func plainPage(url string) types.Browser {
	return types.Browser{URL: url, Port: port, Input: "#prompt", Message: ".said", Generating: "#stop", Settle: 0.5, Timeout: 20}
}

func open(t *testing.T, source, home string, page types.Browser) (agent, error) {
	t.Helper()
	a := agent{luavm.New("try.lua", session.Settings{Dir: home, Home: home, Browser: page, Args: []string{offline}}, silentClient{}), t}
	t.Cleanup(a.ClosePages)
	must(t, a.Load(t.Context(), fmt.Sprintf(withJSPrompts, source)))
	return a, a.Open(t.Context(), luavm.CallContext{})
}

func start(t *testing.T, home string, page types.Browser) agent {
	t.Helper()
	a, err := open(t, builtIn(t, "browser"), home, page)
	must(t, err)
	return a
}

// ask returns the reply, or "failed: " and why.
func (a agent) ask(prompt string) string {
	reply, err := a.Transact(a.t.Context(), luavm.CallContext{}, prompt)
	if err != nil {
		if !errors.As(err, new(session.NoRetryError)) {
			a.t.Errorf("%q may be sent again after %v", prompt, err)
		}
		return "failed: " + err.Error()
	}
	return reply.Text
}

// want checks a reply. "failed: " is followed by a part of the error.
func (a agent) want(prompt, want string) {
	a.t.Helper()
	got := a.ask(prompt)
	if why, fails := strings.CutPrefix(want, "failed: "); got != want && (!fails || !strings.HasPrefix(got, "failed: ") || !strings.Contains(got, why)) {
		a.t.Fatalf("%.80q gave %.300q, want %.300q", prompt, got, want)
	}
}
