package task

import (
	"slices"
	"testing"
	"time"

	"crux/internal/config"
	"crux/pkg/types"
)

// newHarnessInReview brings x and y as far as their review by the role critic, which has these members.
func newHarnessInReview(t *testing.T, critics ...string) *harness {
	h := newHarness(t, config.Work{Review: "critic", Rounds: 3}, planned("x"), planned("y"))
	for _, name := range critics {
		h.members = append(h.members, Member{AgentConfig: types.AgentConfig{Name: name, Role: "critic"}, IsIdle: true})
	}
	for i, id := range []string{"x", "y"} {
		h.finishJob(id, stepPreparing, Result{})
		h.reply(id, h.members[i].Name, "do "+id, "done")
		h.finishJob(id, stepRunningGates, passedCheck)
	}
	h.resetAgents = nil
	return h
}

func TestAReviewerHasOneReviewAtATimeEachAfresh(t *testing.T) {
	h := newHarnessInReview(t, "c")
	if len(h.Jobs()) != 1 || !h.HasReviewFor("c") {
		t.Fatalf("one reviewer has the jobs %+v", h.Jobs())
	}
	h.members[2].IsIdle = false // a person has begun to type
	h.finishJob("x", stepPreparingReview, Result{})
	h.wantReviewFolder("c", "")
	h.members[2].IsIdle = true
	h.advanceAndReload()
	h.finishJob("x", stepPreparingReview, Result{dir: "/review"})
	h.wantReviewFolder("c", "x")
	h.reply("x", "c", "checked out in /review", "changes: rename it")
	h.wantReviewFolder("c", "")

	h.finishJob("y", stepPreparingReview, Result{})
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "rename it", "done")
	h.finishJob("x", stepRunningGates, passedCheck)
	h.reply("y", "c", "do y", "pass")
	h.finishJob("x", stepPreparingReview, Result{})
	h.reply("x", "c", "rename it", "pass")
	h.wantStatuses("passed! passed!")
	if !slices.Equal(h.resetAgents, []string{"c", "c", "c"}) {
		t.Fatalf("new conversations for %v", h.resetAgents)
	}
}

func TestAReviewerWhoContradictsItsPassIsAskedOnce(t *testing.T) {
	h := newHarnessInReview(t, "c", "d")
	for id, second := range map[string]string{"x": "pass", "y": "Do not merge this."} {
		h.finishJob(id, stepPreparingReview, Result{})
		reviewer := h.byID[id].Reviewer
		first := "pass\nIt fixes the bug where tests fail."
		if id == "y" {
			h.byID[id].Progress.ReportedStatus = reportPass
			first = "Without this the parser is broken."
		}
		h.reply(id, reviewer, "do "+id, first)
		h.byID[id].Progress.ReportedStatus = reportPass
		h.reply(id, reviewer, "only the word pass", second)
	}
	h.wantStatuses("passed! needs_input!")
}

func TestAReviewLeavesAParkedReviewer(t *testing.T) {
	h := newHarnessInReview(t, "c", "d")
	h.finishJob("x", stepPreparingReview, Result{})
	h.finishJob("y", stepPreparingReview, Result{})
	h.members[2].IsHeld = true
	h.members[2].ParkedUntil = h.clock.Add(time.Minute)
	h.advanceAndReload()
	h.wantReviewFolder("c", "x")
	h.reply("y", "d", "do y", "pass")
	h.finishJob("x", stepPreparingReview, Result{})
	h.reply("x", "d", "do x", "pass")
	if rounds := h.byID["x"].Rounds; rounds != 1 {
		t.Fatalf("%d reviews are counted", rounds)
	}
}

func TestAReviewerWhoLeadsKeepsItsConversation(t *testing.T) {
	h := newHarnessInReview(t, "c")
	h.byID["y"].From = "c"
	h.finishJob("x", stepPreparingReview, Result{dir: "/review"})
	h.wantReviewFolder("c", "")
	h.reply("x", "c", "checked out in /review", "pass")
	if len(h.resetAgents) > 0 {
		t.Fatalf("new conversations for %v", h.resetAgents)
	}
}

func TestTwoAuthorsReviewEachOther(t *testing.T) {
	h := newHarness(t, config.Work{Review: "dev", Rounds: 3}, planned("x"), planned("y"))
	h.finishJob("x", stepPreparing, Result{})
	h.finishJob("y", stepPreparing, Result{})
	h.reply("x", "a", "do x", "done")
	h.finishJob("x", stepRunningGates, passedCheck)
	if len(h.Jobs()) > 0 {
		t.Fatal("b is to review in the middle of its own task")
	}
	h.reply("y", "b", "do y", "done")
	h.finishJob("y", stepRunningGates, passedCheck)
	h.finishJob("x", stepPreparingReview, Result{})
	h.finishJob("y", stepPreparingReview, Result{})
	h.reply("x", "b", "do x", "changes: rename it")
	h.reply("y", "a", "do y", "pass")
	// The review has replaced the conversation in which a worked on its own task.
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "do x\ncrux adds: work on this has begun", "done")
}
