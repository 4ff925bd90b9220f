package supervisor

import (
	"errors"
	"testing"

	"crux/internal/api"
	"crux/internal/runner"
	"crux/pkg/types"
)

const (
	oneAgent  = `agents: {a: {plugin: fake}}`
	twoAgents = `agents: {a: {plugin: fake, role: dev}, b: {plugin: fake, role: dev}}`
)

func TestAChangedTeamStartsUpdatesAndStopsRunners(t *testing.T) {
	withTeam(t, `agents: {same: {plugin: fake}, changed: {plugin: claude}, gone: {plugin: fake}}`, func(tm *testTeam) {
		tm.wantCalls("same: start", "changed: start", "gone: start")
		tm.must(tm.reload(`agents: {same: {plugin: fake}, changed: {plugin: claude, model: big}, new: {plugin: fake}}`))
		tm.wantCalls("changed: update to big", "new: start", "gone: stop for its removal from the team")
		tm.wantAgents("same", "changed", "new", "gone")
		tm.emit("gone", runner.Stopped{})
		tm.wantCalls()
		tm.wantAgents("same", "changed", "new")
	})
}

func TestARemovedAgentStillAnswersButGetsNoMoreWork(t *testing.T) {
	withTeam(t, twoAgents, func(tm *testTeam) {
		tm.emit("b", ready)
		tm.send("dev")
		tm.send("dev")
		tm.wantCalls("a: start", "b: start", "b: deliver m1")
		tm.must(tm.reload(`agents: {a: {plugin: fake, role: dev}}`))
		tm.answer("b", "m1")
		tm.wantCalls("b: stop for its removal from the team", "b: stored m1")
		tm.wantMessage("m1", types.StatusDone)
		tm.wantMessage("m2", types.StatusQueued)
	})
}

func TestANameIsReusedOnlyAfterItsRunnerHasStopped(t *testing.T) {
	withTeam(t, twoAgents, func(tm *testTeam) {
		tm.must(tm.reload(oneAgent))
		tm.takeCalls()
		done := make(chan error, 1)
		go func() {
			_, err := tm.s.add(tm.Context(), api.AgentRequest{Name: "b", Like: "a"})
			done <- err
		}()
		tm.wantCalls()
		if tm.opened["b"] != 1 {
			tm.Error("the journal was opened while the old runner was writing it")
		}
		tm.emit("b", runner.Stopped{})
		tm.must(<-done)
		tm.wantCalls("b: start")
	})
}

func TestAChangeThatFailsChangesNothing(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.takeCalls()
		tm.openErrs = map[string]error{"c": errors.New("bad journal")}
		if err := tm.reload(`agents: {b: {plugin: fake}, c: {plugin: fake}}`); !errors.Is(err, tm.openErrs["c"]) {
			tm.Errorf("the reload gave %v", err)
		}
		tm.wantCalls()
		tm.crashAndRestart()
		tm.wantAgents("a")
	})
}

func TestTheNextSupervisorHandsARunnerItsOpenJob(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.emit("a", ready)
		tm.send("a")
		tm.crashAndRestart()
		tm.wantCalls("a: start with m1 open")
	})
}
