package supervisor

import (
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// used is a runner's report that its conversation has used so many tokens in all.
func used(session string, tokens int64) runner.UsageTotal {
	return runner.UsageTotal{Session: session, Usage: types.Usage{Models: map[string]types.Tokens{"model": {Input: tokens}}}}
}

func TestAnAgentsBudgetHoldsItAloneUntilItIsRaised(t *testing.T) {
	withTeam(t, `agents: {a: {plugin: claude, budget: 100}, b: {plugin: claude}}`, func(tm *testTeam) {
		tm.emit("b", ready, used("b", 500))
		tm.emit("a", ready, used("a", 99))
		tm.wantNotices(types.CauseBudget, 0)
		tm.emit("a", used("a", 100))
		tm.emit("a", used("a", 120))
		tm.wantNotices(types.CauseBudget, 1)
		tm.send("a")
		tm.send("b")
		tm.wantCalls("a: start", "b: start", "b: deliver m2")
		tm.must(tm.reload(`agents: {a: {plugin: claude, budget: 200}, b: {plugin: claude}}`))
		tm.wantCalls("a: deliver m1")
	})
}

func TestTheTeamsDailyBudgetHoldsEveryoneUntilMidnight(t *testing.T) {
	withTeam(t, twoAgents+"\nbudget: {tokens: 100, per: day}", func(tm *testTeam) {
		tm.emit("a", ready, used("a", 60))
		tm.emit("b", ready, used("b", 60))
		tm.send("a")
		tm.send("b")
		time.Sleep(time.Until(today().AddDate(0, 0, 1)) - time.Second)
		tm.wantCalls("a: start", "b: start")
		time.Sleep(time.Second + maxSleep)
		tm.wantCalls("a: deliver m1", "b: deliver m2")
	})
}

func TestASpentBudgetHoldsAfterACrashWithNoNewNotice(t *testing.T) {
	withTeam(t, oneAgent+"\nbudget: 100", func(tm *testTeam) {
		tm.emit("a", used("a", 100))
		tm.crashAndRestart()
		tm.emit("a", ready)
		tm.send("a")
		tm.wantCalls("a: start")
		tm.wantNotices(types.CauseBudget, 1)
	})
}
