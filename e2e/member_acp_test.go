//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// startACP starts a team in which $ACP stands for the plugin of a scripted ACP agent.
func startACP(t *testing.T, config string) *team {
	t.Helper()
	t.Parallel()
	tm := newTeam(t, "agents:")
	tm.configure(strings.ReplaceAll(config, "$ACP", fmt.Sprintf("plugin: acp, command: %q", acpBinary())))
	tm.env["FAKEACP_LOG"] = filepath.Join(tm.logs, "acp.log")
	tm.crux("up")
	return tm
}

func TestACPMemberAsksForPermission(t *testing.T) {
	tm := startACP(t, "agents: {a: {$ACP}, late: {$ACP, deny_after: 100ms}}")
	id := tm.crux("send", "a", "ask execute rm -rf build")
	request := tm.awaitApproval("a")
	contains(t, request.Summary, "rm -rf build")
	equal(t, tm.agent("a").State, types.StateBlocked)
	tm.killSupervisor()
	tm.crux("up")
	equal(t, tm.awaitApproval("a").ID, request.ID)
	tm.crux("approve", request.ID)
	equal(t, tm.crux("wait", id), "once")

	id = tm.crux("send", "a", "ask execute rm -rf build")
	again := tm.awaitApproval("a")
	tm.mustFail(1, "no agent is asking", "approve", request.ID)
	tm.crux("deny", again.ID)
	equal(t, tm.crux("wait", id), "reject")

	// Someone who is typing a prompt as the question appears approves nothing.
	id = tm.crux("send", "a", "ask execute make")
	tm.awaitApproval("a")
	tm.sendKeys("a", "yes, and then", "Enter")
	tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
	tm.sendKeys("a", "C-u", "n", "Enter")
	equal(t, tm.crux("wait", id), "reject")

	id = tm.crux("send", "a", "ask execute make")
	tm.awaitApproval("a")
	tm.crux("cancel", id)
	equal(t, tm.ask("a", "say on"), "on")
	equal(t, len(decode[[]api.Approval](tm, "approvals")), 0)

	equal(t, tm.ask("late", "ask execute make"), "reject")
}

func TestACPMemberSurvivesItsChild(t *testing.T) {
	tm := startACP(t, "agents: {a: {$ACP}, hung: {$ACP, turn_timeout: 1s}, mate: {plugin: fake}}")
	contains(t, tm.ask("a", `call send {"to": "mate", "text": "say hi", "wait": true}`), "hi")
	equal(t, tm.messages()[1].From, "a")

	orphan := tm.atoi(tm.ask("a", "orphan"))
	crashed := tm.crux("send", "a", "exit 3 out of luck")
	tm.mustFail(1, "out of luck", "wait", crashed)
	equal(t, tm.message(crashed).Failure, types.FailureCrash)
	contains(t, tm.ask("a", "recall"), "orphan")
	equal(t, tm.isAlive(orphan), false)

	tm.kill(tm.atoi(tm.ask("a", "pid")))
	tm.try("send", "a", "nothing", "--wait") // it may meet the death before crux has
	equal(t, strings.TrimSpace(tm.ask("a", "burst 5000")), strings.Join(numbered("%d", 5000), "\n"))
	equal(t, tm.ask("a", "once fail Rate limit reached; try again in 50ms"), "through")

	tm.mustFail(1, "turn_timeout", "send", "hung", "freeze", "--wait")
	tm.liftTurnTimeout()
	children := []int{tm.atoi(tm.ask("hung", "pid")), tm.atoi(tm.ask("a", "pid"))}
	tm.crux("down")
	for _, pid := range children {
		equal(t, tm.isAlive(pid), false)
	}
}

// timesPrompted counts the prompts that ended in a line.
func (tm *team) timesPrompted(line string) int {
	return strings.Count(tm.readFile(tm.env["FAKEACP_LOG"]), line+`"}`)
}

func TestACPMemberGetsAPromptOnceAndGivesTheWholeReply(t *testing.T) {
	tm := startACP(t, "agents: {a: {$ACP}}")
	for _, c := range []struct{ prompt, reply, failure string }{
		{prompt: "say Do ; dots progress... ; say  NOT ; say  merge ; dots done", reply: "Do NOT merge"},
		{prompt: "say Do ; torn  NOT ; say  merge", failure: "broke into a piece of the answer"},
		{prompt: "say Do ; aside  NOT ; say  merge ; late , or not", reply: "Do merge"},
		{prompt: "say half ; stop max_tokens", reply: types.CutByTokens.Mark("half")},
		{prompt: "say a rate limit ; stop refusal", failure: "refused to go on"},
		{prompt: "log connect ECONNREFUSED 127.0.0.1:5432 ; say fine", reply: "fine"},
		{prompt: "once exit 3", failure: "exit status 3"},
		{prompt: "say on", reply: "on"},
		{prompt: "until never exit 1 Error: 429 Too Many Requests", failure: "exit status 1"},
		{prompt: "say on again", reply: "on again"},
		{prompt: "fail Codex process has exited with code 1: stream disconnected", failure: "has exited"},
		{prompt: "say and on", reply: "and on"},
	} {
		id := tm.crux("send", "a", c.prompt)
		tm.eventually(c.prompt+" to end, or to be sent again", func() bool {
			m := tm.message(id)
			return !m.Status.IsOpen() || m.Error != ""
		})
		m := tm.message(id)
		failed := m.Status == types.StatusFailed && strings.Contains(m.Error, c.failure) && !strings.Contains(m.Error, "ECONNREFUSED")
		if m.Reply != c.reply || failed != (c.failure != "") || tm.timesPrompted(c.prompt) != 1 {
			t.Errorf("%s: got %s, with the reply %q and the error %q", c.prompt, m.Status, m.Reply, m.Error)
			tm.try("cancel", id)
			tm.try("resume", "a")
		}
	}
}
