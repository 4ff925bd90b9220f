//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// scripted is a connector that acts on the last line of its prompt, and logs that line.
const scripted = `
local logs = %q
local function exists(name) return praxis.path_exists(logs .. "/" .. name .. ".gate") end
return {
  name = "Scripted", short_name = "scripted",
  fingerprint = function() return { available = not exists("missing"), process_path = "/bin/sh" } end,
  create_session = function(ctx) return { session_id = ctx.session_id or praxis.uuid_v4(), turns = 0 } end,
  session_transact = function(_, state, prompt)
    local line = prompt:sub(-300):match("[^\n]*$")
    state.turns = state.turns + 1
    local log = io.open(logs .. "/" .. praxis.env_get("CRUX_AGENT") .. ".log", "a")
    log:write(praxis.json_encode(line) .. "\n")
    log:close()
    local verb, rest = line:match("^(%%S*) ?(.*)$")
    if verb == "hold" then
      praxis.stream("text", "holding \27]0;title\7" .. rest)
      while not exists(rest) do praxis.sleep_ms(5) end
    elseif verb == "fail" and not exists("mended") then
      error(rest)
    elseif verb == "spin" then
      string.find(string.rep("a", 500000), ".-.-.-b")
    end
    local replies = { prompt = prompt, session = state.session_id .. " " .. state.turns }
    return { response = replies[verb] or ("did " .. line), state = state }
  end,
  session_close = function() end,
}
`

const oneMember = "agents: {a: {plugin: scripted}}"

func newMembers(t testing.TB, config string) *team {
	t.Helper()
	tm := newTeam(t, config)
	tm.write(filepath.Join(tm.root, ".crux", "agents", "scripted.lua"), fmt.Sprintf(scripted, tm.logs))
	return tm
}

func startMembers(t *testing.T, config string) *team {
	t.Helper()
	t.Parallel()
	tm := newMembers(t, config)
	tm.crux("up")
	return tm
}

// holding is running, but also waits for the script: a message is delivered before that has begun its turn.
func (tm *team) holding(agent string) string {
	tm.Helper()
	before := len(tm.readLog(agent))
	id := tm.startTurn(agent, "hold never")
	tm.eventually("the script to begin", func() bool { return len(tm.readLog(agent)) > before })
	return id
}

// liftTurnTimeout spares the turns that follow a limit which a busy machine could exceed.
func (tm *team) liftTurnTimeout() {
	tm.Helper()
	tm.configure(strings.Replace(tm.readFile(filepath.Join(tm.root, ".crux", "config.yaml")), "turn_timeout: 1s", "turn_timeout: 1h", 1))
	tm.crux("reload")
}

func TestMemberTakesMessagesAndRoutes(t *testing.T) {
	tm := startMembers(t, `
agents:
  a: {plugin: scripted, instructions: Be brief.}
  b: {plugin: fake}
routes: [{from: a, to: b, match: '^did pass', template: '{{.Reply}}'}]`)
	equal(t, tm.agent("a").State, types.StateReady)
	first := tm.ask("a", "one\n$(two)\nprompt")
	sender, rest, _ := strings.Cut(first, "\n")
	contains(t, sender, "from the user")
	contains(t, rest, "Be brief.")
	equal(t, strings.HasSuffix(first, "\none\n$(two)\nprompt"), true)
	_, rest, _ = strings.Cut(tm.ask("a", "prompt"), "\n")
	equal(t, rest, "prompt")
	equal(t, tm.ask("a", "prompt", "--raw"), "prompt")
	large := strings.Repeat("é 語 🙂\t\\\n", 10000) + "prompt"
	equal(t, tm.ask("a", large, "--raw"), large)

	tm.ask("a", "pass it on")
	tm.crux("wait", "--idle")
	tm.expectPrompts("b", "did pass it on")

	var senders sync.WaitGroup
	for i := range 12 {
		senders.Go(func() {
			if got := tm.try("send", "a", fmt.Sprint("job ", i), "--wait"); got.out != fmt.Sprint("did job ", i) {
				t.Errorf("sender %d got %+v", i, got)
			}
		})
	}
	senders.Wait()
	equal(t, len(tm.readLog("a")), 5+12)
}

func TestMemberBesideAPerson(t *testing.T) {
	tm := startMembers(t, oneMember)
	tm.sendKeys("a", "-l", "héllox")
	tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
	id := tm.crux("send", "a", "later")
	tm.awaitDetail("a", "draft")
	tm.sendKeys("a", "BSpace", "Enter")
	equal(t, tm.crux("wait", id), "did later")
	tm.expectPrompts("a", "héllo", "later")
	own := tm.messages()[1]
	equal(t, own.From+" "+own.Text+" "+own.Reply, "user héllo did héllo")

	id = tm.startTurn("a", "hold never")
	tm.awaitPane("a", "holding ]0;titlenever")
	next := tm.crux("send", "a", "next")
	tm.sendKeys("a", "unrelated", "Enter")
	tm.awaitPane("a", "1 more to send")
	tm.sendKeys("a", "Escape")
	tm.awaitDetail("a", "after an interrupt")
	equal(t, tm.message(next).Status, types.StatusQueued)
	tm.awaitPane("a", "> unrelated")
	tm.sendKeys("a", "C-u", "instead", "Enter")
	equal(t, tm.crux("wait", id), "did instead")
	equal(t, tm.crux("wait", next), "did next")
}

func TestMemberIsSteered(t *testing.T) {
	tm := startMembers(t, oneMember)
	conversation, _, _ := strings.Cut(tm.ask("a", "session"), " ")
	id := tm.holding("a")
	tm.crux("cancel", id)
	equal(t, tm.ask("a", "session"), conversation+" 3")

	id = tm.startTurn("a", "hold never")
	tm.crux("interrupt", "a")
	tm.awaitDetail("a", "after an interrupt")
	tm.crux("resume", "a")
	tm.awaitStatus(id, types.StatusCancelled)

	tm.startTurn("a", "hold never")
	equal(t, tm.ask("a", "corrected", "--now"), "did corrected")

	id = tm.startTurn("a", "hold never")
	tm.crux("restart", "a")
	tm.mustFail(1, "restarted", "wait", id)
	equal(t, tm.ask("a", "session"), conversation+" 1")
	tm.crux("restart", "a", "--fresh")
	equal(t, strings.HasPrefix(tm.ask("a", "session"), conversation), false)
}

func TestMemberErrorsAndLimits(t *testing.T) {
	tm := startMembers(t, "agents: {a: {plugin: scripted, role: w}, b: {plugin: scripted, role: w}, c: {plugin: scripted, turn_timeout: 1s}}")
	tm.mustFail(1, "scripted.lua:", "send", "a", "fail badly", "--wait")
	contains(t, tm.awaitState("a", types.StateError).Detail, "badly")
	equal(t, tm.ask("a", "rate limit 429"), "did rate limit 429")

	tm.crux("pause", "b")
	id := tm.crux("send", "w", "fail usage limit reached, try again in 3 hours")
	equal(t, tm.awaitState("a", types.StateRateLimited).Until != nil, true)
	tm.openGate("mended")
	tm.crux("resume", "b")
	contains(t, tm.crux("wait", id), "did fail usage")
	equal(t, tm.message(id).Agent, "b")

	tm.mustFail(1, "turn_timeout", "send", "c", "spin", "--wait")
	tm.liftTurnTimeout()
	equal(t, tm.ask("c", "more"), "did more")
}

func TestMemberOutlivesCrashes(t *testing.T) {
	tm := startMembers(t, oneMember)
	pid := tm.agent("a").PID
	id := tm.startTurn("a", "hold crash")
	tm.killSupervisor()
	tm.openGate("crash")
	tm.crux("up")
	equal(t, tm.crux("wait", id), "did hold crash")
	equal(t, tm.agent("a").PID, pid)

	want := []string{"hold crash"}
	for round := range 4 {
		for i := range 3 {
			want = append(want, fmt.Sprint("job ", round, i))
			tm.crux("send", "a", want[len(want)-1])
		}
		tm.killSupervisor()
		tm.crux("up")
	}
	tm.crux("wait", "--idle")
	tm.expectPrompts("a", want...)

	id = tm.startTurn("a", "hold never")
	tm.kill(pid)
	tm.mustFail(1, "partly done", "wait", id)
	equal(t, tm.ask("a", "again"), "did again")
}

func TestMemberThatCannotStart(t *testing.T) {
	t.Parallel()
	tm := newMembers(t, "agents: {a: {plugin: scripted, restart: never}, b: {plugin: fake}}")
	tm.openGate("missing")
	tm.mustFail(1, "exited", "up")
	contains(t, tm.agent("a").Detail, "cripted")
	must(t, os.Remove(filepath.Join(tm.logs, "missing.gate")))
	tm.crux("restart", "a")
	equal(t, tm.ask("a", "hello"), "did hello")
}

func TestChatInATerminal(t *testing.T) {
	t.Parallel()
	tm := newMembers(t, "agents:")
	term := tm.newTerminal(false, "CRUX_AGENT=chat", cruxBinary, "chat", "scripted")
	term.awaitScreen("ready")
	term.press("hold on", "Enter")
	term.awaitScreen("holding")
	term.press("first", "M-Enter", "second", "Enter")
	term.awaitScreen("1 more to send")
	tm.openGate("on")
	term.awaitScreen("did second")
	term.press("C-d")
	tm.eventually("the chat to end", func() bool { return term.run("display", "-p", "#{pane_dead}") == "1" })
	tm.expectPrompts("chat", "hold on", "second")
}

func TestAskNeedsNoTeam(t *testing.T) {
	t.Parallel()
	tm := newMembers(t, "agents:")
	must(t, os.Remove(filepath.Join(tm.root, ".crux", "config.yaml")))
	t.Cleanup(func() { tm.configure("agents:") })
	tm.env["CRUX_AGENT"] = "asked"
	equal(t, tm.crux("ask", "scripted", "one\nprompt"), "one\nprompt")
	equal(t, decode[map[string]string](tm, "ask", "scripted", "session", "--resume", "old")["reply"], "old 1")
	equal(t, tm.crux("ask", "acp", "ask execute make", "--", acpBinary()), "reject")
	equal(t, tm.crux("ask", "acp", "ask execute make", "--permission", "elevated", "--", acpBinary()), "once")
	tm.mustFail(1, "scripted.lua:", "ask", "scripted", "fail badly")
	contains(t, tm.try("ask", "acp", "hello", "--json", "--", "/no/such/agent").out, `"error":"start the ACP agent:`)
	tm.mustFail(2, "nothing", "ask", "nothing", "hello")
	tm.mustFail(2, "no tier", "ask", "scripted", "hello", "--permission", "root")
	tm.mustFail(3, "timed out", "ask", "scripted", "hold never", "--timeout", "300ms")
}
