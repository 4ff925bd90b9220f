package task

import (
	"slices"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func TestAFailureStopsOnlyItsDependents(t *testing.T) {
	h := newHarness(t, config.Work{Merge: config.MergeAuto, Retries: 1}, planned("z", "y"), planned("y", "x"), planned("x"), planned("w"))
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "do x", "done")
	h.finishJob("x", stepRunningGates, failedCheck)
	h.reply("x", "a", "boom", "mended")
	h.finishJob("x", stepRunningGates, failedCheck)
	h.wantStatuses("waiting(stranded) waiting(stranded) failed working")
	if _, err := h.Add(types.User, types.Plan{Tasks: []types.PlannedTask{planned("x", "z")}}); err == nil {
		t.Fatal("a cycle through earlier tasks was taken")
	}

	if _, err := h.Add(types.User, types.Plan{Tasks: []types.PlannedTask{planned("X")}}); err == nil {
		t.Fatal("an id that differs only in case was taken")
	}
	if err := h.Retry(h.byID["x"], types.User, ""); err != nil {
		t.Fatal(err)
	}
	h.advanceAndReload()
	h.wantStatuses("waiting waiting working working")
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "It had failed", "done")
	h.finishJob("x", stepRunningGates, passedCheck)
	h.passMergeGates("x", "old")
	h.finishJob("x", stepLanding, Result{err: worktree.ErrMoved})
	h.passMergeGates("x", "new")
	h.finishJob("x", stepLanding, Result{})
	h.wantStatuses("waiting working merged working")
	if h.byID["x"].Commit != "new" || !slices.Equal(h.resetAgents, []string{"a"}) {
		t.Fatalf("merged %s, with new conversations for %v", h.byID["x"].Commit, h.resetAgents)
	}
}

func TestAQuestionFreesItsAgentAndComesBackToIt(t *testing.T) {
	h := newHarness(t, config.Work{}, planned("x"), planned("y"), planned("z"))
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "do x", "Which colour?")
	h.finishJob("x", stepRunningGates, passedCheck)
	h.wantStatuses("needs_input! working working")
	if err := h.Retry(h.byID["x"], types.User, "Blue."); err != nil {
		t.Fatal(err)
	}
	h.finishJob("z", stepPreparing, Result{})
	h.reply("z", "a", "do z", "done")
	h.finishJob("z", stepRunningGates, passedCheck)
	h.wantStatuses("working working passed!")
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "do x\ncrux adds: work on this has begun, and is in your folder. The latest on it:\nBlue.", "done")
}

func TestAQuestionHasNoSecrets(t *testing.T) {
	h := newHarness(t, config.Work{}, planned("x"))
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "do x", "Is the password hunter2?")
	h.finishJob("x", stepRunningGates, passedCheck)
	for _, text := range []string{h.byID["x"].Detail, h.byID["x"].WaitsFor.Text} {
		if !strings.Contains(text, "Is the password [redacted]?") {
			t.Errorf("got %q", text)
		}
	}
}

func TestAnAgentWithToolsHasToReport(t *testing.T) {
	h := newHarness(t, config.Work{Review: "dev", Rounds: 2}, planned("x"))
	h.hasTools = true
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "do x", "I looked around.")
	h.reply("x", "a", "without a report", "Well.")
	h.finishJob("x", stepRunningGates, passedCheck)
	h.wantStatuses("needs_input!")

	for _, want := range []string{"working", "needs_input!"} {
		if _, err := h.Report("a", types.Message{}, types.TaskReport{Status: reportDone}); err != nil {
			t.Fatal(err)
		}
		h.advanceAndReload()
		if want != "working" {
			h.reply("x", "a", "rename it", "renamed")
		}
		h.finishJob("x", stepRunningGates, passedCheck)
		h.finishJob("x", stepPreparingReview, Result{diff: "+line"})
		if _, err := h.Report("a", types.Message{}, types.TaskReport{Status: reportPass}); err == nil {
			t.Fatal("the author passed its own work")
		}
		h.reply("x", "b", "+line", "rename it\n**changes**")
		h.wantStatuses(want)
		if want == "working" {
			h.finishJob("x", stepPreparing, Result{})
		}
	}
}
