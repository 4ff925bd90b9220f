//go:build e2e && agents

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/internal/task/report"
	"crux/pkg/types"
)

const (
	cartTask  = "Write both halves of the cart."
	stockTask = "Write both halves of the stock."
	// smallAccount is in the instructions of the agent that is limited, so that the model can tell it.
	smallAccount = "Your account is a small one."
)

const realNightTeam = `
agents:
  killed: {plugin: %s, role: dev, worktree: true, permission: elevated}
  limited: {plugin: %s, role: dev, worktree: true, permission: elevated, stall_timeout: %s, instructions: %s}
gates: [check]
tasks: {hand_over_after: 2s}`

// One agent is killed in the middle of an edit. The other stalls, and then meets a usage limit with
// its work half done. The first finishes both tasks.
func TestARealNight(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]agentKind{{claudeCode, codexCLI}, {codexCLI, claudeCode}, {geminiCLI, openCode}, {openCode, geminiCLI}} {
		t.Run(pair[0].plugin+"-"+pair[1].plugin, func(t *testing.T) { runRealNight(t, pair[0], pair[1]) })
	}
}

func runRealNight(t *testing.T, killed, limited agentKind) {
	stallTimeout := 8 * time.Second
	if limited.plugin == "gemini" || limited.plugin == "opencode" { // short of CPU, they are still for that long
		stallTimeout *= 2
	}
	tm := newRealTeam(t, fmt.Sprintf(realNightTeam, killed.plugin, limited.plugin, stallTimeout, smallAccount), killed, limited)
	if limited.plugin == "claude" {
		realagent.Agent{Env: tm.env}.UseSubscription()
	}
	tm.disableAnimations()
	checkout := inRepository(tm.team)
	var model nightModel
	tm.model.ScriptFunc(model.answer)
	tm.crux("up")
	run := tm.start("", cruxBinary, "run", checkout.plan(
		types.PlannedTask{ID: "cart", To: "killed", Text: cartTask},
		types.PlannedTask{ID: "stock", To: "dev", Text: stockTask},
	))

	tm.eventually("the first half of the cart", func() bool {
		half, _ := os.ReadFile(checkout.path("../shop-crux/killed/cart.txt")) // none until then
		return len(half) > 0
	})
	model.hasKilled.Store(true)
	tm.kill(tm.agent("killed").PID)
	tm.mustSucceed(run(), "run")

	equal(t, checkout.landed(), 2)
	equal(t, checkout.shell("cat cart.txt stock.txt"), "cart by killed\nrest by killed\nstock by limited\nrest by killed")
	tm.expectNobodyAsked()
	equal(t, decode[report.Report](tm.team, "report").WaitingForPerson(), 0)

	// Only its own conversation has the task's text in an earlier message than the newest.
	cartPrompt := tm.request(cartTask).Text
	resumed := tm.firstRequest(func(r mockapi.Request) bool {
		return r.Text != cartPrompt && strings.Contains(r.Text, "cart") && len(r.Results) == 1
	})
	equal(t, strings.Contains(resumed.Text, cartTask), false)
	equal(t, historyContains(resumed, cartTask), true)
	contains(t, resumed.Results[0], "cart by killed")

	afterStall := tm.firstRequest(func(r mockapi.Request) bool { return knows(r, smallAccount) && len(r.Results) == 1 })
	equal(t, historyContains(afterStall, stockTask), true)

	handedOver := tm.firstRequest(func(r mockapi.Request) bool {
		return !knows(r, smallAccount) && strings.Contains(r.Text, stockTask) && len(r.Results) == 1
	})
	contains(t, handedOver.Text, "stock.txt")
	contains(t, handedOver.Results[0], "stock by limited")

	var remedies []string
	for _, event := range tm.events() {
		if event.Kind == types.EventRemedy {
			remedies = append(remedies, event.ID+" "+string(event.Remedy))
		}
	}
	for _, remedy := range []string{"cart continue", "stock interrupt", "stock hand_over"} {
		contains(t, strings.Join(remedies, ", "), remedy)
	}
}

// firstRequest returns the first of the model's requests so far that is part of a turn and matches.
func (tm realTeam) firstRequest(matches func(mockapi.Request) bool) mockapi.Request {
	tm.Helper()
	requests := tm.model.Requests()
	at := slices.IndexFunc(requests, func(r mockapi.Request) bool { return !r.IsSide && matches(r) })
	if at < 0 {
		tm.Fatalf("none of %d requests matches", len(requests))
	}
	return requests[at]
}

// nightModel is the model of both agents. It goes by the task that a conversation knows, however that was worded.
type nightModel struct {
	hasKilled atomic.Bool
	// stalledPrompt is the first that the agent with the small account got.
	stalledPrompt string
	isLimited     bool
}

func (m *nightModel) answer(r mockapi.Request) string {
	switch {
	case knows(r, smallAccount):
		return m.stallAndMeetLimit(r)
	case historyContains(r, stockTask):
		return finishFile("stock.txt")
	case !historyContains(r, cartTask):
		return "SAY:Which task do you mean?"
	case m.hasKilled.Load():
		return finishFile("cart.txt")
	case len(r.Results) > 0: // Codex gives up waiting for a command
		return "HOLD:forever"
	}
	return `BASH:echo cart by $CRUX_AGENT >cart.txt; python3 -c "import time; time.sleep(600)"`
}

func (m *nightModel) stallAndMeetLimit(r mockapi.Request) string {
	m.stalledPrompt = cmp.Or(m.stalledPrompt, r.Text)
	m.isLimited = m.isLimited || len(r.Results) > 0
	switch {
	case m.isLimited:
		return "FAIL:limit"
	case r.Text == m.stalledPrompt:
		return "HOLD:forever"
	}
	return "BASH:echo stock by $CRUX_AGENT >stock.txt"
}

// finishFile looks at a file, and adds its second half.
func finishFile(name string) string {
	return fmt.Sprintf("BASH:cat %s\nBASH:echo rest by $CRUX_AGENT >>%[1]s\n%s", name, reportDone("Write "+name))
}
