//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crux/internal/api"
	"crux/pkg/types"
)

const trio = "agents: {lead: {plugin: fake}, w: {plugin: fake, role: dev}, r: {plugin: fake, role: qa, can_message: [dev]}}"

// startTalking starts a team whose agents have crux on their PATH.
func startTalking(t *testing.T, config string) *team {
	t.Helper()
	t.Parallel()
	tm := newTeam(t, config)
	tm.env["PATH"] = filepath.Dir(cruxBinary) + ":" + tm.env["PATH"]
	tm.crux("up")
	return tm
}

// tools is `crux mcp`, as an agent would start it.
type tools struct {
	*team
	*mcp.ClientSession
}

func (tm *team) toolsOf(agent string) tools {
	tm.Helper()
	if agent == "" {
		return tm.toolsWith("")
	}
	return tm.toolsWith(tm.ask(agent, "env CRUX_TOKEN"))
}

func (tm *team) toolsWith(token string) tools {
	tm.Helper()
	cmd := exec.Command(cruxBinary, "mcp")
	cmd.Env = tm.environ()
	if token != "" {
		cmd.Env = append(cmd.Env, "CRUX_ROOT="+tm.root, "CRUX_TOKEN="+token)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(tm.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	must(tm, err)
	tm.Cleanup(func() { _ = session.Close() })
	return tools{tm, session}
}

type arguments = map[string]any

// begin starts a tool call. The function that it returns waits for the result.
func (a tools) begin(ctx context.Context, name string, in arguments) func() string {
	done := make(chan string, 1)
	go func() {
		result, err := a.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: in})
		switch {
		case err != nil:
			done <- "failed: " + err.Error()
		case result.IsError:
			done <- "error: " + result.Content[0].(*mcp.TextContent).Text
		default:
			done <- result.Content[0].(*mcp.TextContent).Text
		}
	}()
	return func() string { return <-done }
}

func (a tools) call(name string, in arguments) string { return a.begin(a.Context(), name, in)() }

func TestReplyComesExactlyOneWay(t *testing.T) {
	tm := startTalking(t, trio)
	lead := tm.toolsOf("lead")
	turn := tm.startTurn("lead", "hold turn")
	equal(t, lead.call("send", arguments{"to": "dev", "text": "say waited for", "wait": true}), "w's reply to m3:\nwaited for")

	equal(t, lead.call("send", arguments{"to": "w", "text": "hold slow"}), "Sent m4 to w.")
	contains(t, lead.call("wait", arguments{"id": "m4", "seconds": 1}), "still working, the reply will come as a message")
	contains(t, lead.call("team", nil), `You await the reply to m4, which you sent to w (delivered): "hold slow"`)

	// The agent gives this call up, as it does when a person interrupts it.
	ctx, cancel := context.WithCancel(t.Context())
	abandoned := lead.begin(ctx, "send", arguments{"to": "r", "text": "hold slower", "wait": true})
	tm.awaitState("r", types.StateBusy)
	cancel()
	abandoned()
	lead.call("team", nil) // the server has read the cancellation by now

	tm.openGate("slow")
	tm.crux("wait", "m4")
	tm.openGate("slower")
	tm.crux("wait", "m5")
	tm.killSupervisor()
	tm.crux("up")
	tm.openGate("turn")
	tm.crux("wait", "--idle")
	tm.expectPrompts("lead", "env CRUX_TOKEN", "hold turn", "released slow", "released slower")
	tm.expectPrompts("w", "say waited for", "hold slow")
	carrier := tm.message("m6")
	equal(t, fmt.Sprint(carrier.From, " ", carrier.ReplyTo, " ", carrier.Thread, " ", carrier.Hops), "w m4 "+turn+" 2")
	contains(t, lead.call("wait", arguments{"id": "m4"}), "already come to you as message m6")
	contains(t, lead.call("thread", arguments{"id": "m6"}), "m3 from lead to w, done:\nsay waited for\nReply:\nwaited for")
}

func TestToolCallOutlastsTheSupervisor(t *testing.T) {
	tm := startTalking(t, trio)
	lead := tm.toolsOf("lead")
	tm.startTurn("lead", "hold turn")
	waiting := lead.begin(t.Context(), "send", arguments{"to": "w", "text": "hold gate", "wait": true})
	tm.awaitState("w", types.StateBusy)
	tm.killSupervisor()
	sending := lead.begin(t.Context(), "send", arguments{"to": "r", "text": "say while down", "wait": true})
	tm.openGate("gate")
	tm.crux("up")
	contains(t, waiting(), "released gate")
	contains(t, sending(), "while down")
	tm.openGate("turn")
	tm.crux("wait", "--idle")
	tm.expectPrompts("lead", "env CRUX_TOKEN", "hold turn")
	tm.expectPrompts("r", "say while down")
}

func TestShellAgentsTalk(t *testing.T) {
	tm := startTalking(t, trio)
	equal(t, tm.ask("lead", "run crux send dev 'say from w' --wait"), "from w")
	// The limit also covers storing the message, which a busy disk makes slow.
	contains(t, tm.ask("lead", "run crux send w 'hold gate' --wait --timeout 2s"), "still working, the reply will come as a message")
	tm.openGate("gate")
	tm.crux("wait", "--idle")
	equal(t, len(tm.readLog("lead")), 3)
	equal(t, tm.readLog("lead")[2], "released gate")
	contains(t, tm.ask("r", "run crux send lead psst"), "can_message")
	contains(t, tm.ask("r", "run crux wait --idle"), "cannot wait")
}

func TestWaitForAWholeThread(t *testing.T) {
	tm := startTalking(t, trio)
	early := tm.try("send", "lead", "run crux send w 'hold gate'", "--wait")
	equal(t, early.out, "m2")
	contains(t, early.err, "crux wait m1 --thread")
	waiting := tm.start("", cruxBinary, "wait", "m1", "--thread")
	tm.openGate("gate")
	equal(t, tm.mustSucceed(waiting(), "wait"), "got 13 bytes") // what lead says to "released gate"
	equal(t, tm.crux("send", "lead", "run crux send w 'say say at last'", "--thread"), "at last")

	id := decode[types.Message](tm, "send", "lead", "run crux send w 'hold later'", "--wait").ID
	tm.sendKeys("lead", "a draft")
	tm.awaitAgent("lead", "to have a draft", func(a api.Agent) bool { return a.Draft })
	tm.openGate("later")
	tm.mustFail(4, "draft", "wait", id, "--thread", "--no-input")
}

func TestAbandonedBroadcastLosesNoReply(t *testing.T) {
	tm := startTalking(t, trio)
	tm.crux("pause", "r")
	tm.crux("send", "lead", "run echo $$ >../logs/pid; exec crux send @all 'say first' --wait")
	tm.awaitTeam("the first reply", func(api.Team) bool { return len(tm.messages()) == 3 && tm.message("m2").Status == types.StatusDone })
	tm.kill(tm.atoi(tm.read("pid")))
	tm.crux("resume", "r")
	tm.crux("wait", "--idle")
	equal(t, strings.Join(tm.readLog("lead")[1:], ","), "first,first")
}

func TestDeadlockIsRefused(t *testing.T) {
	tm := startTalking(t, "agents: {a: {plugin: fake}, b: {plugin: fake}, c: {plugin: fake}}")
	tm.write(filepath.Join(tm.root, "ring"), `crux send c "run crux send a 'say from a' --wait" --wait`)
	contains(t, tm.ask("a", "run crux send b 'run sh ring' --wait"), "would deadlock")
	tm.crux("wait", "--idle")
	contains(t, strings.Join(tm.readLog("c"), "\n"), "\nfrom a") // the message went on, and its reply came back
}

func TestSendsInATurnCountInItsChain(t *testing.T) {
	tm := startTalking(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}\nlimits: {max_hops: 4}")
	tm.write(filepath.Join(tm.root, "ping"), `crux send @all "run sh ping" --type status`)
	tm.crux("send", "a", "run sh ping")
	tm.crux("wait", "--idle")
	equal(t, len(tm.messages()), 5)
	contains(t, tm.message("m5").Reply, "max_hops")
}

func TestToolsAndDecisions(t *testing.T) {
	tm := startTalking(t, trio)
	w, r := tm.toolsOf("w"), tm.toolsOf("r")
	contains(t, w.call("team", nil), "- r: role qa, plugin fake")
	equal(t, w.call("record_decision", arguments{"text": "Use SQLite, as it is one file."}), "Recorded as m3.")
	w.call("record_decision", arguments{"text": "No cgo."})
	equal(t, r.call("search_decisions", arguments{"query": "sqlite"}), "m3 from w to @all, done:\nUse SQLite, as it is one file.")
	equal(t, r.call("search_decisions", arguments{"query": "CRUX_TOKEN"}), "No decision matches.")
	contains(t, r.call("send", arguments{"to": "nobody", "text": "hi"}), "error: nobody has the address")
	equal(t, r.call("send", arguments{"to": "@all", "text": "nothing", "type": "status"}), "Sent m5 to w.")
	tm.crux("wait", "--idle")
	tm.expectPrompts("lead")

	outside, err := tm.toolsOf("").ListTools(t.Context(), nil)
	must(t, err)
	equal(t, len(outside.Tools), 0)
}

func TestApprovalQueue(t *testing.T) {
	tm := startTalking(t, "agents: {a: {plugin: fake}, b: {plugin: fake}, night: {plugin: fake, deny_after: 300ms}}")
	equal(t, tm.crux("approvals", "--json"), "[]")
	asking := tm.crux("send", "a", "ask")
	request := tm.awaitApproval("a")
	equal(t, request.Summary, "Proceed? [y/n]")
	contains(t, tm.ask("b", "run crux approve "+request.ID), "only the user")
	tm.crux("approve", request.ID)
	contains(t, tm.crux("wait", asking), `answer "y"`)
	tm.mustFail(1, "no agent is asking", "deny", request.ID)
	contains(t, tm.ask("night", "ask"), `answer "n"`)

	var answers []string
	for _, event := range tm.events() {
		if event.Kind == "approval" {
			answers = append(answers, fmt.Sprint(event.Agent, " ", event.Answer, " by ", event.By, ": ", event.Detail))
		}
	}
	equal(t, strings.Join(answers, "\n"), "a approved by user: Proceed? [y/n]\nnight denied by deny_after: Proceed? [y/n]")
}

func TestAccountIsParkedTogether(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, account: shared}, b: {plugin: fake, account: shared}, alone: {plugin: fake}}")
	limited := tm.crux("send", "a", "once rate limit, try again in 3 hours")
	tm.awaitState("b", types.StateRateLimited)
	held := tm.crux("send", "b", "say held")
	tm.killSupervisor()
	tm.crux("up")
	equal(t, slices.ContainsFunc(tm.status().Agents[:2], func(agent api.Agent) bool { return agent.Until == nil }), false)
	equal(t, tm.ask("alone", "say free"), "free")
	tm.expectPrompts("b")
	tm.crux("resume", "a") // its answer shows that the limit is over
	equal(t, tm.crux("wait", limited), "through")
	equal(t, tm.crux("wait", held), "held")
}
