//go:build e2e

package e2e

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/e2e/chatpage"
	"crux/internal/api"
	"crux/pkg/types"
)

// offline keeps a browser from reaching anything but the test's own pages.
const offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

const plainPage = `input: '#prompt', message: .said, generating: '#stop'`

// launching is an agent that starts a browser of its own.
func launching(url, keys string) string {
	return fmt.Sprintf("{plugin: browser, role: adviser, args: [%q], browser: {url: %q, %s}}", offline, url, keys)
}

// browsers lists the processes whose profile is in the project, the main one first.
func (tm *team) browsers() (pids []int) {
	for line := range strings.Lines(tm.start("", "ps", "-Aww", "-o", "pid=,args=")().out) {
		if !strings.Contains(line, "--user-data-dir="+tm.root) {
			continue
		}
		if pid := tm.atoi(strings.Fields(line)[0]); strings.Contains(line, "--type=") {
			pids = append(pids, pid)
		} else {
			pids = slices.Insert(pids, 0, pid)
		}
	}
	return pids
}

// sentOnce checks that the pages were sent no prompt twice.
func sentOnce(t *testing.T, site *chatpage.Site, prompts ...string) {
	t.Helper()
	for _, prompt := range prompts {
		sent := slices.DeleteFunc(site.Prompts(), func(got string) bool { return !strings.HasSuffix(got, prompt) })
		equal(t, fmt.Sprint(prompt, " was sent ", len(sent)), prompt+" was sent 1")
	}
}

func TestBrowserHoldsARole(t *testing.T) {
	site := chatpage.Start(t)
	tm := startTeam(t, fmt.Sprintf(`
agents:
  web: %s
  b: {plugin: fake}
routes: [{from: web, to: b, match: '^pass', template: '{{.Reply}}'}]`, launching(site.URL, plainPage)))

	equal(t, tm.ask("adviser", "say pass it on"), "pass it on")
	tm.crux("wait", "--idle")
	tm.expectPrompts("b", "pass it on")
	contains(t, site.Prompts()[0], "<crux-briefing>")

	equal(t, tm.ask("web", "say same"), "same")
	equal(t, tm.ask("web", "say same"), "same")
	odd := "');alert(1)// `${x}` </script>\n\n\té 語 🙂\nend"
	equal(t, tm.ask("web", odd, "--raw"), "You wrote "+odd)

	id := tm.startTurn("web", "say one two @more three")
	tm.awaitPane("web", "\none two")
	equal(t, tm.message(id).Status, types.StatusDelivered)
	picture := filepath.Join(tm.logs, "page.png")
	tm.crux("peek", "web", "--png", picture)
	file, err := os.Open(picture)
	must(t, err)
	defer file.Close()
	_, err = png.Decode(file)
	must(t, err)
	site.OpenGate("more")
	equal(t, tm.crux("wait", id), "one two three")

	equal(t, tm.ask("web", "reload after a reload"), "after a reload")
	equal(t, tm.ask("web", "navigate on another page"), "on another page")
	equal(t, tm.ask("web", "alert past a dialog"), "past a dialog")
	sentOnce(t, site, "after a reload", "on another page", "past a dialog")

	tm.ask("web", "draft say a person's words")
	id = tm.crux("send", "web", "say next")
	equal(t, tm.awaitDetail("web", "a draft is in the page's input").State, types.StateBlocked)
	site.OpenGate("draft")
	equal(t, tm.crux("wait", id), "next")
	equal(t, slices.Contains(site.Prompts(), "say a person's words"), true)

	browser := tm.browsers()[0]
	tm.startTurn("web", "say left behind @never")
	tm.awaitPane("web", "\nleft behind")
	tm.crux("interrupt", "web")
	tm.awaitDetail("web", "after an interrupt")
	tm.crux("resume", "web")
	equal(t, tm.ask("web", "say afresh"), "afresh")
	equal(t, tm.browsers()[0], browser)

	id = tm.startTurn("web", "say cut short @never")
	tm.awaitPane("web", "\ncut short")
	tm.kill(browser)
	tm.mustFail(1, "the browser has ended", "wait", id)
	equal(t, tm.ask("web", "say in a new browser"), "in a new browser")
	sentOnce(t, site, "cut short @never")

	tm.crux("down")
	equal(t, len(tm.browsers()), 0)
}

func TestBrowserSignInOutlivesRestartsAndAHungTab(t *testing.T) {
	t.Parallel()
	site := chatpage.Start(t)
	tm := newTeam(t, "agents: {web: "+launching(site.URL+"/?private", plainPage)+"}")
	tm.crux("up")
	blocked := tm.awaitDetail("web", "sign in at "+site.URL)
	equal(t, blocked.State, types.StateBlocked)
	contains(t, blocked.Detail, "no visible window")
	id := tm.crux("send", "web", "say welcome")
	site.OpenGate("sign-in")
	equal(t, tm.crux("wait", id), "welcome")

	// Nobody opens this page's gate, so only the cookie lets the agent in.
	tm.configure("agents: {web: " + launching(site.URL+"/?private=never", plainPage) + "}")
	tm.crux("reload")
	tm.awaitAgent("web", "to be ready anew", func(a api.Agent) bool { return a.PID != blocked.PID && a.State == types.StateReady })
	tm.crux("restart", "web")
	equal(t, tm.ask("web", "expire"), "expired")

	id = tm.crux("send", "web", "freeze")
	equal(t, tm.awaitDetail("web", "sign in at").State, types.StateBlocked)
	site.OpenGate("sign-in-again")
	tm.mustFail(1, "stopped answering", "wait", id)
	equal(t, tm.ask("web", "say thawed"), "thawed")
	sentOnce(t, site, "freeze")
}
