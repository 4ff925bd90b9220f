//go:build e2e && agents

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// Claude Code leads, Codex works and Gemini CLI reviews. On the way Codex asks
// for a permission, the supervisor is killed, and Gemini meets a usage limit.
func TestMixedTeamRunsUnattended(t *testing.T) {
	tm := newRealTeam(t, `
agents:
  lead: {plugin: claude, role: orchestrator}
  coder: {plugin: codex, role: engineer}
  critic: {plugin: gemini, role: reviewer, permission: readonly}`, claudeCode, codexCLI, geminiCLI)
	tm.daemon = daemonFor(t)
	tm.crux("up")
	task, review := "BASH:"+riskyCommand+"\nSAY:the parser is fixed", "Review the parser. FAIL:limit*1 SAY:it looks right"
	user := tm.start(fmt.Sprintf(`CRUX:send {"to": "engineer", "text": %q, "wait": true}
CRUX:send {"to": "reviewer", "text": %q, "wait": true}
SAY:Both are done. $RESULTS`, task, review), cruxBinary, "send", "orchestrator", "-", "--wait")

	request := tm.awaitApproval("coder")
	contains(t, request.Summary, riskyCommand)
	before := tm.status()
	tm.killSupervisor()
	tm.crux("up")
	tm.crux("approve", tm.awaitApproval("coder").ID)

	tm.awaitAgent("critic", "to be parked", func(a api.Agent) bool { return a.Until != nil && a.State == types.StateRateLimited })
	equal(t, tm.agent("coder").Until == nil, true)
	tm.crux("resume", "critic") // in place of the hours until the reset

	answer := tm.mustSucceed(user(), "send")
	for _, part := range []string{"Both are done.", "the parser is fixed", "critic's reply to m3:\nit looks right"} {
		contains(t, answer, part)
	}
	equal(t, tm.exists(riskyFile), true)
	tm.crux("wait", "--idle")
	var flow []string
	for _, m := range tm.messages() {
		flow = append(flow, fmt.Sprint(m.From, ">", m.Agent, " ", m.Status, " ", m.Thread))
	}
	equal(t, strings.Join(flow, ", "), "user>lead done m1, lead>coder done m1, lead>critic done m1")
	for i, agent := range tm.status().Agents {
		equal(t, agent.PID, before.Agents[i].PID)
	}
	tm.awaitTeam("everyone's tokens", func(api.Team) bool { return len(decode[api.Usage](tm.team, "usage").Agents) == 3 })
}

func TestBudgetHoldsNewTurns(t *testing.T) {
	const config = "agents: {a: {plugin: claude, model: claude-sonnet-4-6}}\nprices: {claude-sonnet: {input: 1000, output: 1000}}\nbudget: "
	tm := startReal(t, claudeCode, config+"{tokens: 1}")
	tm.ask("a", "SAY:within")
	usage := tm.awaitUsage()
	equal(t, fmt.Sprint(usage.Agents[0].Name, " ", usage.Roles[0].Name, " ", usage.Threads[0].Name), "a a m1")
	equal(t, fmt.Sprintf("%.6f", *usage.Total.Cost), fmt.Sprintf("%.6f", float64(usage.Total.Sum)/1000))

	held := tm.crux("send", "a", "SAY:beyond")
	tm.killSupervisor()
	tm.crux("up")
	tm.mustFail(4, "budget of 1 tokens is spent", "wait", held, "--no-input")
	equal(t, tm.countRequests("SAY:beyond"), 0)
	equal(t, strings.Count(tm.crux("events"), "notice  the team's budget"), 1)
	equal(t, tm.awaitUsage().Total.Sum, usage.Total.Sum)
	tm.configure(config + "1M")
	tm.crux("reload")
	equal(t, tm.crux("wait", held), "beyond")
}

func TestACostBudgetCountsModelsUnderOtherNames(t *testing.T) {
	tm := startReal(t, claudeCode, `
agents:
  gateway: {plugin: claude, model: anthropic/claude-sonnet-4-6, budget: $0.001}
  unpriced: {plugin: claude, model: heron-1, budget: $0.001}
prices: {claude-sonnet: {input: 1000, output: 1000}}`)
	for agent, why := range map[string]string{"gateway": "in cost is spent; raise it", "unpriced": "with no price for heron-1"} {
		tm.ask(agent, "SAY:within")
		tm.mustFail(4, why, "send", agent, "SAY:beyond", "--wait", "--no-input")
	}
	equal(t, tm.countRequests("SAY:beyond"), 0)
	equal(t, strings.Count(tm.crux("events"), "has no price"), 1)
	tm.killSupervisor()
	tm.crux("up")
	equal(t, strings.Count(tm.crux("events"), "has no price"), 2)
}

func (tm *team) awaitUsage() (usage api.Usage) {
	tm.Helper()
	tm.awaitTeam("some tokens", func(api.Team) bool {
		usage = decode[api.Usage](tm, "usage")
		return usage.Total.Sum > 0
	})
	return usage
}

func TestRoleAndOpenWorkOutliveAClear(t *testing.T) {
	tm := startReal(t, claudeCode, "agents: {a: {plugin: claude, role: planner, instructions: Answer in Python.}, b: {plugin: fake}}")
	equal(t, tm.ask("a", `CRUX:send {"to": "b", "text": "hold gate"}`+"\nSAY:$RESULTS"), "Sent m2 to b.")
	tm.ask("a", "/clear", "--raw")
	tm.ask("a", "what now")
	request := tm.request("what now")
	equal(t, historyContains(request, "CRUX:send"), false)
	equal(t, knows(request, `"planner"`) && knows(request, "You await the reply to m2"), true)
	equal(t, knows(request, "hold gate") && knows(request, "Answer in Python."), true)

	tm.crux("restart", "a") // into the new conversation, not the old one
	tm.openGate("gate")
	request = tm.request("released gate")
	contains(t, request.Text, "in reply to your m2")
	equal(t, historyContains(request, "what now") && !historyContains(request, "CRUX:send"), true)
}
