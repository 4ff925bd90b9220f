//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"crux/internal/project"
	"crux/internal/traffic"
	"crux/pkg/types"
)

// parrot is a connector that streams its prompt back, and has one file of MCP servers.
const parrot = `local helpers = require("praxis.helpers")
return {
  name = "Parrot", short_name = "parrot",
  fingerprint = function() return { available = true, process_path = "/bin/sh", version = "1.2.3" } end,
  recon = function(ctx)
    return helpers.run_standard_recon(ctx, {
      home_dir = ".parrot",
      home_configs = { { path = ".parrot/settings.json", type = "global_settings", mcp = true } },
      mcp_parsers = { default = helpers.parse_mcp_from_json },
    })
  end,
  create_session = function() return {} end,
  session_transact = function(_, state, prompt)
    praxis.stream("text", "you said ")
    praxis.stream("text", prompt)
    return { response = "you said " .. prompt, state = state }
  end,
  session_close = function() end,
}
`

// markup would run, or at least make an element, if a view took it for more than text.
const markup = `<script>document.title="taken"</script><img src=x>`

// The views share one team and one browser, and each step builds on those before it.
func TestWebPanels(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}\nroutes: [{from: a, to: b, match: '^pass'}]")
	// A scan starts crux for all scripts at once, and with the race detector that can use up their time limit.
	tm.confine(filepath.Join(tm.home, "bin"), "cat", "ps", "sh", "tmux")
	p := tm.newWebPage(cruxBinary)
	p.load("flow")
	p.allow("status of 422")
	p.allow("status of 409")
	for _, step := range []func(*team, *webPage){
		flowShowsStatesAndMessages, uploadIsMendedAtItsLine, draftsSurvive, scriptIsMadeAndDeleted, builtInIsReplacedAndReset, noScriptGoesUnasked,
		chatStreams, chatAsksAndIsInterrupted, serversAreEdited, changedFileKeepsTheText,
		formSavesOnlyWhatChanged, formDropsNothingUnasked, cardIsOneEntry, brokenFileIsShown, lineEndsStay, trafficIsText,
	} {
		step(tm, p)
		p.clearToasts()
		equal(t, p.eval(`document.querySelectorAll("main script, main img").length`), "0")
	}
}

func (tm *team) parrotSettings() string { return filepath.Join(tm.home, ".parrot", "settings.json") }

func (p *webPage) editorText() string {
	p.Helper()
	return p.until(`document.querySelector(".editor textarea")?.value`)
}

// clearToasts spares a test the wait for those that lie over a button.
func (p *webPage) clearToasts() { p.eval(`document.getElementById("toasts").replaceChildren()`) }

// seeFaultAt waits for the editor's stripe to lie over the number of a line.
func (p *webPage) seeFaultAt(line int) {
	p.Helper()
	p.see(".editor .at-line", fmt.Sprintf("Line %d: ", line))
	equal(p, p.eval(fmt.Sprintf(`(() => {
		const numbers = document.querySelector(".editor-numbers").firstChild, range = new Range();
		const at = numbers.data.indexOf("%d");
		range.setStart(numbers, at), range.setEnd(numbers, at + 1);
		const number = range.getBoundingClientRect(), stripe = document.querySelector(".editor-stripe").getBoundingClientRect();
		return stripe.top <= number.top && number.bottom <= stripe.bottom })()`, line)), "true")
}

func flowShowsStatesAndMessages(tm *team, p *webPage) {
	p.see("header", "No messages")
	tm.startTurn("a", "hold gate")
	queued := tm.crux("send", "a", "say pass "+markup)
	p.until(`document.querySelector(".flow-chart .flow-band.busy")?.getAttribute("d")`)
	p.until(`document.querySelector(".flow-arrows .flow-queue")?.getAttribute("d")`)
	tm.openGate("gate")
	tm.awaitStatus(queued, types.StatusDone)
	tm.crux("wait", "--idle")
	p.see("header", "3 messages")
	equal(tm, p.eval(`[...document.querySelectorAll(".flow-chart .flow-name")].map(name => name.firstChild.data)`), "tokens,user,a,b")
	p.until(`document.querySelector(".flow-arrows .flow-head.sent").getAttribute("d").split("z").length === 4`)

	p.eval(`document.querySelector(".flow-chart").focus()`)
	p.press(kb.Escape + kb.End)
	contains(tm, p.see(".flow-details", "a → b"), "in the queue")
	p.see(".flow-details", markup)
	p.press(kb.Home)
	p.until(`document.querySelector(".flow-details strong").textContent === "b"`)
	p.press(kb.Escape + kb.End + kb.Enter)
	p.until(fmt.Sprintf(`location.hash === "#/messages?thread=%s"`, queued))
}

func uploadIsMendedAtItsLine(tm *team, p *webPage) {
	file := filepath.Join(tm.logs, "bird.lua")
	tm.write(file, strings.Replace(parrot, "return {} end", "return {} = end", 1))
	p.visit("settings/agents")
	p.see(".split-list a", "built-in")
	p.upload("input[type=file]", file)
	p.seeFaultAt(12)
	p.fill(".editor textarea", parrot)
	p.click("button", "Save")
	contains(tm, p.see(".split-list a[aria-current]", "Parrot"), "yours")
	contains(tm, tm.crux("connectors", "show", "parrot"), "you said")
}

func draftsSurvive(tm *team, p *webPage) {
	const asksToStay = `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`
	p.see("h2", "Parrot")
	equal(tm, p.eval(asksToStay), "false")
	p.fill(".editor textarea", parrot+"oops(")
	p.visit("traffic")
	p.see(".notice", "No traffic is recorded")
	equal(tm, p.eval(asksToStay), "true")
	p.visit("settings/agents?name=parrot&origin=user")
	p.see(".split-list a", "unsaved")
	equal(tm, p.editorText(), parrot+"oops(")
	p.click("button", "Discard changes")
	p.click("dialog button", "Discard")
	p.gone(".split-list a", "unsaved")
	equal(tm, p.editorText(), parrot)
}

func scriptIsMadeAndDeleted(tm *team, p *webPage) {
	p.click("button", "New script")
	p.fill("dialog input", "fresh")
	p.press(kb.Enter)
	p.see(".split-detail h2", "fresh")
	contains(tm, p.editorText(), `short_name = "fresh"`)
	p.click("button", "Delete")
	p.click("dialog button", "Delete")
	p.gone(".split-list a", "fresh")
	equal(tm, strings.Contains(tm.crux("connectors", "list"), "fresh"), false)
}

func builtInIsReplacedAndReset(tm *team, p *webPage) {
	p.click(".split-list a", "Codex")
	p.see(".banner", "An upgrade of crux replaces")
	p.fill(".editor textarea", p.editorText()+"-- mine\n")
	p.click("button", "Save")
	p.see(".banner", "in place of the built-in")
	contains(tm, tm.crux("connectors", "show", "codex"), "-- mine")

	p.click(".split-list a", "replaced")
	p.see(".banner", "You have such a script already")
	p.click("button", "Disable")
	contains(tm, p.see(".split-list a", "disabled"), "built-in")
	p.see("button", "Enable")
	p.click(".split-detail button", "Reset")
	p.click("dialog button", "Reset")
	p.gone(".split-list a", "disabled")
	equal(tm, strings.Contains(tm.crux("connectors", "show", "codex"), "-- mine"), false)
}

func noScriptGoesUnasked(tm *team, p *webPage) {
	script := func(note string) string {
		return strings.ReplaceAll(parrot, `"parrot"`, `"codex"`) + "-- " + note + "\n"
	}
	folder := filepath.Join(tm.home, ".config", "crux", "connectors")
	stray, named, upload := filepath.Join(folder, "stray.lua"), filepath.Join(folder, "codex.lua"), filepath.Join(tm.logs, "new.lua")
	answer := func(button, holds string) {
		p.see("dialog", stray)
		p.snap("replace a script")
		p.click("dialog button", button)
		if button == "Cancel" {
			p.see(".editor .banner", "Not saved")
		} else {
			p.see(".split-detail code", stray)
		}
		contains(tm, tm.readFile(stray), holds)
		p.clearToasts()
	}

	// The page has not heard of this file.
	tm.write(stray, script("mine"))
	p.see(".banner", "An upgrade of crux replaces")
	p.fill(".editor textarea", p.editorText()+"-- edited\n")
	p.click("button", "Save")
	answer("Cancel", "-- mine")
	p.click("button", "Save")
	answer("Replace", "-- edited")

	tm.write(upload, script("uploaded"))
	p.upload("input[type=file]", upload)
	answer("Cancel", "-- edited")
	p.fill(".editor textarea", script("mended"))
	p.click("button", "Save")
	answer("Replace", "-- mended")

	// The file that is named after the connector outranks the one on show.
	tm.write(named, script("other"))
	p.click("button", "Disable")
	contains(tm, p.see(".split-list a", "disabled"), "codex in stray.lua")
	p.snap("two files of one name")
	p.click("button", "Delete")
	p.see("dialog", stray)
	p.click("dialog button", "Delete")
	p.gone(".split-list a", "stray.lua")
	equal(tm, tm.readFile(named), script("other"))

	p.click("button", "Reset all")
	p.see("dialog", named)
	tm.write(stray, script("unseen"))
	p.click("dialog button", "Reset")
	p.see(".toast", "nothing was reset")
	equal(tm, tm.readFile(stray), script("unseen"))
	tm.crux("connectors", "reset")
}

func chatStreams(tm *team, p *webPage) {
	tm.write(tm.parrotSettings(), `{"mcpServers": {"docs": {"command": "npx", "args": ["docs"], "env": {"API_KEY": "hush-hush-hush"}}}}`)
	p.visit("connectors?name=parrot&tab=chat")
	contains(tm, p.see(".split-list a", "Parrot"), "1.2.3")
	p.fill(".chat textarea", markup)
	p.press(kb.Enter)
	p.see("[data-kind=text]", "you said "+markup)
	p.gone("button", "Interrupt")
	equal(tm, p.eval(`document.querySelectorAll("[data-kind=text]").length`), "1")
}

// addAsker gives the user a connector for the scripted ACP agent.
func (tm *team) addAsker() {
	tm.Helper()
	source := fmt.Sprintf(`return {
  name = "Asker", short_name = "asker",
  fingerprint = function() return { available = true } end,
  create_session = function(ctx)
    local handle = praxis.acp_start({ program = %q, cwd = ctx.working_dir })
    praxis.acp_create_session(handle, ctx.working_dir)
    return { acp_handle = handle }
  end,
  session_transact = function(ctx, state, prompt)
    return { response = praxis.acp_prompt(state.acp_handle, prompt, ctx.yolo_mode, ctx.interactive), state = state }
  end,
  session_close = function(_, state) praxis.acp_close(state.acp_handle) end,
}`, acpBinary())
	tm.mustSucceed(tm.start(source, cruxBinary, "connectors", "add", "-")(), "add a connector")
}

func chatAsksAndIsInterrupted(tm *team, p *webPage) {
	tm.addAsker()
	p.click("button", "Scan again")
	p.click(".split-list a", "Asker")
	p.click(".connector-tabs button", "Chat")
	p.fill(".chat textarea", "ask execute make clean ; hang")
	p.click("button", "Send")
	p.click("dialog button", "End it")
	p.see("[data-kind=request]", "make clean")
	p.click("button", "Allow")
	contains(tm, p.see("[data-kind=text]", ""), "once")
	p.click("button", "Interrupt")
	p.see("[data-kind=info]", "Interrupted")
	p.click("button", "End chat")
	p.see("[data-kind=info]", "The chat has ended")
}

func serversAreEdited(tm *team, p *webPage) {
	p.click(".split-list a", "Parrot")
	p.see(".recon-list", "settings.json")
	p.click("button", "MCP servers")
	p.click("[aria-label=docs] button", "Edit")
	p.click("dialog button", "Add an argument")
	p.press("--lang en")
	p.fill("[name=env]", "no value")
	p.click("dialog button", "Save")
	p.see("dialog .banner", "line 1")
	p.fill("[name=env]", "MODE=a=b")
	p.click("dialog button", "Save")
	p.see("[aria-label=docs]", `npx docs "--lang en"`)
	for _, part := range []string{`"--lang en"`, `"a=b"`, "hush-hush-hush"} {
		contains(tm, tm.readFile(tm.parrotSettings()), part)
	}

	p.click("button", "Add a server")
	p.fill("[name=name]", "wiki")
	p.fill("[name=kind]", "url")
	p.fill("[name=url]", "https://example.com/mcp")
	p.click("dialog button", "Add")
	p.see("[aria-label=wiki]", "https://example.com/mcp")
	p.click("[aria-label=wiki] button", "Remove")
	p.click("dialog button", "Remove")
	p.see(".toast", "Removed wiki")
	equal(tm, strings.Contains(tm.readFile(tm.parrotSettings()), "wiki"), false)
}

func changedFileKeepsTheText(tm *team, p *webPage) {
	const mine = "{\n  \"mine\": true\n}\n"
	p.click("button", "Config files")
	equal(tm, strings.Contains(p.see("pre", "API_KEY"), "hush"), false)
	p.click("button", "Reveal and edit")
	contains(tm, p.editorText(), "hush")
	p.fill(".editor textarea", "{\n  \"a\": 1,\n  \"b\": oops\n}\n")
	p.click("button", "Save")
	p.seeFaultAt(3)

	tm.write(tm.parrotSettings(), `{"theirs": true}`)
	p.fill(".editor textarea", mine)
	p.click("button", "Save")
	p.see(".banner", "has changed since you opened it")
	equal(tm, p.editorText(), mine)
	contains(tm, tm.readFile(tm.parrotSettings()), "theirs")
	p.click("button", "Overwrite")
	p.see(".toast", "Saved settings.json")
	equal(tm, tm.readFile(tm.parrotSettings()), mine)
}

func trafficIsText(tm *team, p *webPage) {
	recorded, err := traffic.Open(project.Project(tm.root).State(traffic.File), 0)
	must(tm, err)
	defer recorded.Close()
	must(tm, recorded.Add(tm.Context(), traffic.Exchange{
		Agent: "a", Started: time.Now(), Method: http.MethodPost, URL: "https://api.example.com/v1/messages", Status: http.StatusOK,
		RequestHeader: http.Header{"X-Note": {markup}},
		RequestBody:   fmt.Appendf(nil, `{"model": "m", "system": "Be brief.", "tools": [{"name": "Bash"}], "messages": [{"role": "user", "content": %q}]}`, markup),
		ResponseBody: []byte(`{"type": "message", "content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}],
			"stop_reason": "tool_use", "usage": {"input_tokens": 321, "output_tokens": 7}}`),
	}))
	p.visit("traffic")
	p.see(".split-list a", "321 in · 7 out")
	p.see("[data-role=user]", markup)
	contains(tm, p.see("[data-role=answer]", "Bash"), `"ls"`)
	p.click("summary", "System prompt")
	p.see("pre", "Be brief.")
	p.click("button", "Raw")
	p.see("pre", "X-Note: "+markup)
	equal(tm, p.eval(`fetch(document.querySelector("a[download]").href).then(har => har.json()).then(har => har.log.entries.length)`), "1")
}
