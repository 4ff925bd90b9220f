//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

// states returns the states that an agent has been in.
func (tm *team) states(agent string) string {
	var states []string
	for _, event := range tm.events() {
		if event.Kind == types.EventState && event.Agent == agent {
			states = append(states, string(event.State))
		}
	}
	return strings.Join(states, " ")
}

func TestOldErrorOrLimitIsNoState(t *testing.T) {
	tm := startTeam(t, oneFake)
	tm.mustFail(1, "failed: disk on fire", "send", "a", "say Error: disk on fire", "--wait")
	equal(t, tm.awaitState("a", types.StateError).Detail, "disk on fire")
	equal(t, tm.ask("a", "once rate limit reached"), "through")
	equal(t, tm.ask("a", "nothing"), "")
	tm.awaitState("a", types.StateReady)
	contains(t, tm.crux("peek", "a"), "Error: disk on fire")
	equal(t, tm.states("a"), "starting ready busy error busy rate_limited ready busy ready busy ready")
}

func TestEchoIsNoErrorOrLimit(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "")
	tm.configure(strings.NewReplacer("'^Error", "'Error", "'^rate", "'rate").Replace(oneFake + fmt.Sprintf(fakePlugin, fakeBinary, tm.logs)))
	tm.crux("up")
	for _, text := range []string{"rate limit", "Error: x", "first\nrate limit\nError: x"} {
		equal(t, tm.ask("a", text), fmt.Sprint("got ", len(text), " bytes"))
	}
	tm.awaitState("a", types.StateReady)
	equal(t, tm.states("a"), "starting ready busy ready busy ready busy ready")
}

func TestSilenceAndFalsePromptsAreBusy(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, turn_timeout: 1500ms}}")
	id := tm.startTurn("a", "tease gate")
	overdue := tm.awaitAgent("a", "to be flagged", func(a api.Agent) bool { return a.Overdue })
	equal(t, overdue.State, types.StateBusy)
	contains(t, tm.crux("events"), "turn_timeout")
	tm.openGate("gate")
	equal(t, tm.crux("wait", id), "before\n>\nreleased gate")
	equal(t, tm.awaitState("a", types.StateReady).Overdue, false)
}

func TestPatternThatNeverMatches(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "")
	right := "agents: {a: {plugin: fake, start_timeout: 500ms}}" + fmt.Sprintf(fakePlugin, fakeBinary, tm.logs)
	tm.configure(strings.Replace(right, `'^> $'`, `'^\$ $'`, 1))
	tm.crux("up")
	pid := tm.awaitDetail("a", `does not match the last line: "> "`).PID
	equal(t, tm.agent("a").State, types.StateUnknown)
	contains(t, tm.crux("explain", "a"), `"> "`)
	id := tm.crux("send", "a", "say matched")
	tm.configure(right) // a pattern applies as soon as it is saved
	equal(t, tm.crux("wait", id), "matched")
	equal(t, tm.agent("a").PID, pid)
}

func TestSecretsStayOutOfEventsAndStatus(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, env: {SHOP_KEY: plain-but-secret}}}")
	tm.mustFail(1, "bad key [redacted]", "send", "a", "say Error: bad key plain-but-secret", "--wait")
	tm.awaitState("a", types.StateError)
	equal(t, strings.Contains(tm.crux("events")+tm.crux("status"), "plain-but-secret"), false)
}

func TestThreeFailuresHoldTheQueue(t *testing.T) {
	tm := startTeam(t, oneFake)
	for range 3 {
		tm.mustFail(1, "boom", "send", "a", "say Error: boom", "--wait")
	}
	id := tm.crux("send", "a", "say later")
	tm.mustFail(4, "3 failed turns", "wait", id, "--no-input")
	tm.crux("resume", "a")
	equal(t, tm.crux("wait", id), "later")
}

func TestLimitWithNoTimeBacksOffAndGivesUp(t *testing.T) {
	tm := startTeam(t, oneFake+"\nlimits: {max_attempts: 4}")
	tm.mustFail(1, "gave up after 4 attempts", "send", "a", "say rate limit", "--wait")
	equal(t, len(tm.readLog("a")), 4)
	equal(t, strings.Count(tm.states("a"), "rate_limited"), 4)
}

func TestLimitWithATimeParksOrHandsOver(t *testing.T) {
	tm := startTeam(t, "agents: {w: {plugin: fake, replicas: 2}}")
	const text = "once rate limit, try again in 3 hours"
	equal(t, tm.ask("w", text), "through")
	taker := tm.message("m1").Agent
	limited := map[string]string{"w-1": "w-2", "w-2": "w-1"}[taker]
	parked := tm.awaitState(limited, types.StateRateLimited)
	equal(t, parked.Until.Sub(parked.Since).Round(time.Hour), 3*time.Hour)

	direct := tm.crux("send", limited, "say mine")
	tm.killSupervisor()
	tm.crux("up")
	equal(t, tm.awaitState(limited, types.StateRateLimited).Until.Equal(*parked.Until), true)
	equal(t, tm.ask("w", "say served"), "served")
	tm.expectPrompts(limited, text)
	tm.crux("resume", limited)
	equal(t, tm.crux("wait", direct), "mine")
	tm.expectPrompts(taker, text, "say served")
}

// A stopped process is how a test can sleep: the wall clock goes on without it.
func TestSleepPastAResetAndWakeOffline(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake, turn_timeout: 1h}}")
	long := tm.startTurn("b", "hold gate")
	limited := tm.crux("send", "a", "once rate limit, retry in 2s")
	offline := tm.crux("send", "a", "until network no network")
	reset := *tm.awaitAgent("a", "to be parked", func(a api.Agent) bool { return a.Until != nil }).Until
	pid := tm.status().Supervisor.PID
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	tm.eventually("the reset to pass", func() bool { return time.Now().After(reset) })
	must(t, syscall.Kill(pid, syscall.SIGCONT))

	equal(t, tm.crux("wait", limited), "through")
	tm.awaitDetail("a", "no network")
	tm.openGate("network")
	tm.openGate("gate")
	equal(t, tm.crux("wait", offline), "through")
	equal(t, tm.crux("wait", long), "released gate")
}
