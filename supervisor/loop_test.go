package supervisor

import (
	"errors"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/runner"
	"crux/pkg/types"
)

func TestAMessageThatIsNotStoredIsRefusedAndNeverDelivered(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.emit("a", ready)
		tm.takeCalls()
		repair := tm.failCommits()
		if tm.trySend("a") == nil {
			tm.Error("the send was accepted")
		}
		tm.wantListed("problems", tm.status().Problems, "sends are refused")
		repair()
		time.Sleep(storeRetryDelay)
		tm.wantCalls()
		tm.send("a")
		tm.wantCalls("a: deliver m1")
		tm.wantListed("problems", tm.status().Problems, "")
	})
}

func TestAReplyIsStagedAgainUntilItIsStored(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.emit("a", ready)
		tm.send("a")
		tm.send("a")
		tm.wantCalls("a: start", "a: deliver m1")
		repair := tm.failCommits()
		tm.answer("a", "m1")
		time.Sleep(3 * storeRetryDelay)
		tm.wantCalls() // the runner must keep the reply, and gets no next message
		repair()
		time.Sleep(storeRetryDelay)
		tm.wantCalls("a: deliver m2", "a: stored m1")
		tm.wantMessage("m1", types.StatusDone)
	})
}

func TestEventsFromAFailedCommitAreStoredOnce(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		repair := tm.failCommits()
		tm.emit("a", busy, runner.Notice{Cause: types.CauseOther, Text: "look"})
		tm.emit("a", ready)
		repair()
		time.Sleep(3 * storeRetryDelay)
		tm.wantNotices(types.CauseOther, 1)
		events, err := tm.s.store.Events(0, maxEventsPerCall)
		tm.must(err)
		var states types.State
		for _, event := range events {
			if event.Kind == types.EventState {
				states += " " + event.State
			}
		}
		if states != " starting busy ready" {
			tm.Errorf("the log has the states%s", states)
		}
	})
}

func TestAStoppingTeamRefusesWorkAndWaitsForItsRunners(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.must(tm.s.inLoop(func() error {
			tm.s.stop()
			return nil
		}))
		tm.wantCalls("a: start", "a: stop for crux down")
		if err := tm.trySend("a"); !errors.Is(err, api.ErrNoSupervisor) {
			tm.Errorf("a send gave %v", err)
		}
		tm.wantAgents("a")
		tm.emit("a", runner.Stopped{})
		<-tm.s.stopped
		tm.wantCalls()
	})
}
