//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/chatpage"
	"crux/internal/connector/browser"
	"crux/internal/proc"
	"crux/pkg/types"
)

// ownBrowser starts a browser as a user would, and returns its debug port and its process.
func (tm *team) ownBrowser() (port string, pid int) {
	profile := filepath.Join(tm.home, "own")
	cmd := exec.Command(browser.Find(), "--headless", "--remote-debugging-port=0", "--user-data-dir="+profile, offline, "about:blank")
	cmd.Env = tm.environ()
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	must(tm, cmd.Start())
	go func() { _ = cmd.Wait() }()
	tm.Cleanup(func() { must(tm, proc.Terminate(proc.Family{Root: cmd.Process.Pid})) })
	tm.eventually("the browser's port", func() (found bool) {
		noted, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, _, found = strings.Cut(string(noted), "\n")
		return found
	})
	return port, cmd.Process.Pid
}

func (tm *team) openTab(port, page string) {
	request, err := http.NewRequestWithContext(tm.Context(), http.MethodPut, "http://127.0.0.1:"+port+"/json/new?"+url.QueryEscape(page), nil)
	must(tm, err)
	response, err := http.DefaultClient.Do(request)
	must(tm, err)
	must(tm, response.Body.Close())
}

// eager is written as for Praxis. Its `response` is the last message, finished or not.
const eager = `
local devtools = require("praxis.devtools")
local adapter = {
  input_selector = "#prompt", message_selector = ".said",
  check_response_state = function(handle, initial_count)
    return {
      response = praxis.cdp_evaluate(handle, "[...document.querySelectorAll('.said')].pop().innerText"),
      is_generating = praxis.cdp_find_elements(handle, "#stop") > 0,
      has_new_messages = praxis.cdp_find_elements(handle, ".said") > initial_count,
    }
  end,
}
return {
  name = "Eager", short_name = "eager", fingerprint = function() return { available = true } end,
  create_session = function(ctx) return { cdp_handle = praxis.cdp_connect(ctx.browser.port, ctx.browser.match) } end,
  session_transact = function(_, state, prompt) return { response = devtools.transact(state.cdp_handle, adapter, prompt) } end,
  session_close = function(_, state) devtools.close(state.cdp_handle) end,
}`

func TestBrowserAttachesToPagesOfManyKinds(t *testing.T) {
	t.Parallel()
	site, tm := chatpage.Start(t), newTeam(t, "agents:")
	port, pid := tm.ownBrowser()
	tm.write(filepath.Join(tm.root, ".crux", "agents", "eager.lua"), eager)
	config := "agents:\n"
	for _, agent := range []struct{ name, plugin, habits, keys string }{
		{"still", "browser", "skin=named&keep=2&late=load&button&instant", `input: '#prompt', message: .line, submit: '#send', settle: 700ms`},
		{"redrawn", "browser", "keep=4&redraw", `input: '#prompt', message: .line, generating: '#stop'`},
		{"brief", "browser", "", plainPage + ", timeout: 3s"},
		{"eager", "eager", "", ""},
		{"copilot", "m365copilot", "skin=m365", ""},
	} {
		page := site.URL + "/" + agent.name + "?" + agent.habits
		tm.openTab(port, page)
		config += fmt.Sprintf("  %s: {plugin: %s, browser: {port: %s, url: %q, match: /%[1]s, %[5]s}}\n", agent.name, agent.plugin, port, page, agent.keys)
	}
	tm.configure(config)
	tm.crux("up")

	equal(t, tm.awaitDetail("still", "no input matches '#prompt'").State, types.StateBlocked)
	site.OpenGate("load")
	lost := tm.crux("send", "brief", "forget")
	tm.crux("send", "brief", "vanish back")
	unsent := tm.crux("send", "brief", "say too early")

	for _, agent := range []string{"redrawn", "eager", "copilot", "still"} {
		equal(t, tm.ask(agent, "say same"), "same")
		equal(t, tm.ask(agent, "say same", "--raw"), "same")
		equal(t, tm.ask(agent, "say same", "--raw"), "same")
		equal(t, tm.ask(agent, "two\nlines", "--raw"), "You wrote two\nlines")
	}
	equal(t, tm.ask("still", "think 1000", "--raw"), "thought")
	equal(t, tm.ask("redrawn", "reload restored"), "restored")
	for agent, verb := range map[string]string{"still": "busy", "eager": "say"} {
		id := tm.startTurn(agent, verb+" half way @"+agent+" there")
		tm.awaitPane(agent, "\nhalf way")
		tm.awaitStatus(unsent, types.StatusFailed)
		site.OpenGate(agent)
		equal(t, tm.crux("wait", id), "half way there")
	}

	tm.startTurn("eager", "say left @left behind")
	tm.awaitPane("eager", "\nleft")
	tm.crux("interrupt", "eager")
	tm.awaitPane("eager", "Interrupted.")
	tm.crux("resume", "eager")
	next := tm.crux("send", "eager", "say next")
	tm.awaitPane("eager", "Waiting for the page to finish")
	site.OpenGate("left")
	equal(t, tm.crux("wait", next), "next")

	tm.mustFail(1, "no finished answer in '.said'", "wait", lost)
	tm.mustFail(1, "no input matches '#prompt'", "wait", unsent)
	site.OpenGate("back")
	equal(t, tm.ask("brief", "say back"), "back")
	sentOnce(t, site, "forget")

	tm.crux("down")
	equal(t, tm.isAlive(pid), true)
	tm.crux("up")
	equal(t, tm.ask("copilot", "say still here"), "still here")
}
