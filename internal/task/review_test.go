package task

import (
	"slices"
	"testing"

	"crux/internal/config"
	"crux/pkg/types"
)

// newHarnessInReview brings x and y as far as their review by the role critic, which has these members.
func newHarnessInReview(t *testing.T, critics ...string) *harness {
	p := newHarness(t, config.Work{Review: "critic", Rounds: 3}, planned("x"), planned("y"))
	for _, name := range critics {
		p.members = append(p.members, Member{AgentConfig: types.AgentConfig{Name: name, Role: "critic"}, Idle: true})
	}
	for i, id := range []string{"x", "y"} {
		p.finishJob(id, stepPreparing, Result{})
		p.reply(id, p.members[i].Name, "do "+id, "done")
		p.finishJob(id, stepChecking, passedCheck)
	}
	p.resetAgents = nil
	return p
}

func TestAReviewerHasOneReviewAtATimeEachAfresh(t *testing.T) {
	p := newHarnessInReview(t, "c")
	if len(p.Jobs()) != 1 || !p.AwaitsReviewer("c") {
		t.Fatalf("one reviewer has the jobs %+v", p.Jobs())
	}
	p.members[2].Idle = false // a person has begun to type
	p.finishJob("x", stepCheckingOut, Result{})
	p.wantReviewFolder("c", "")
	p.members[2].Idle = true
	p.advanceAndReload()
	p.finishJob("x", stepCheckingOut, Result{dir: "/review"})
	p.wantReviewFolder("c", "x")
	p.reply("x", "c", "checked out in /review", "changes: rename it")
	p.wantReviewFolder("c", "")

	p.finishJob("y", stepCheckingOut, Result{})
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "rename it", "done")
	p.finishJob("x", stepChecking, passedCheck)
	p.reply("y", "c", "do y", "pass")
	p.finishJob("x", stepCheckingOut, Result{})
	p.reply("x", "c", "rename it", "pass")
	p.wantStatuses("passed! passed!")
	if !slices.Equal(p.resetAgents, []string{"c", "c", "c"}) {
		t.Fatalf("new conversations for %v", p.resetAgents)
	}
}

func TestAReviewerWhoContradictsItsPassIsAskedOnce(t *testing.T) {
	p := newHarnessInReview(t, "c", "d")
	for id, second := range map[string]string{"x": "pass", "y": "Do not merge this."} {
		p.finishJob(id, stepCheckingOut, Result{})
		reviewer := p.byID[id].Reviewer
		first := "pass\nIt fixes the bug where tests fail."
		if id == "y" {
			p.byID[id].Progress.Word = reportPass
			first = "Without this the parser is broken."
		}
		p.reply(id, reviewer, "do "+id, first)
		p.byID[id].Progress.Word = reportPass
		p.reply(id, reviewer, "only the word pass", second)
	}
	p.wantStatuses("passed! needs_input!")
}

func TestAReviewLeavesAParkedReviewer(t *testing.T) {
	p := newHarnessInReview(t, "c", "d")
	p.finishJob("x", stepCheckingOut, Result{})
	p.finishJob("y", stepCheckingOut, Result{})
	p.members[2].Held, p.members[2].Parked = true, true
	p.advanceAndReload()
	p.wantReviewFolder("c", "x")
	p.reply("y", "d", "do y", "pass")
	p.finishJob("x", stepCheckingOut, Result{})
	p.reply("x", "d", "do x", "pass")
	if rounds := p.byID["x"].Rounds; rounds != 1 {
		t.Fatalf("%d reviews are counted", rounds)
	}
}

func TestAReviewerWhoLeadsKeepsItsConversation(t *testing.T) {
	p := newHarnessInReview(t, "c")
	p.byID["y"].From = "c"
	p.finishJob("x", stepCheckingOut, Result{dir: "/review"})
	p.wantReviewFolder("c", "")
	p.reply("x", "c", "checked out in /review", "pass")
	if len(p.resetAgents) > 0 {
		t.Fatalf("new conversations for %v", p.resetAgents)
	}
}

func TestTwoAuthorsReviewEachOther(t *testing.T) {
	p := newHarness(t, config.Work{Review: "dev", Rounds: 3}, planned("x"), planned("y"))
	p.finishJob("x", stepPreparing, Result{})
	p.finishJob("y", stepPreparing, Result{})
	p.reply("x", "a", "do x", "done")
	p.finishJob("x", stepChecking, passedCheck)
	if len(p.Jobs()) > 0 {
		t.Fatal("b is to review in the middle of its own task")
	}
	p.reply("y", "b", "do y", "done")
	p.finishJob("y", stepChecking, passedCheck)
	p.finishJob("x", stepCheckingOut, Result{})
	p.finishJob("y", stepCheckingOut, Result{})
	p.reply("x", "b", "do x", "changes: rename it")
	p.reply("y", "a", "do y", "pass")
	// The review has cost a the conversation of its own task.
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "do x\ncrux adds: work on this has begun", "done")
}
