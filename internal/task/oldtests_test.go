package task

import (
	"cmp"
	"strconv"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// The steps of transcripts about a task's old tests.
func init() {
	// tests review|allow [merge=MODE] changes the settings.
	transcriptSteps["tests"] = func(s *session, a args) {
		s.Work.Tests.AllowChanges = a.word(0) == "allow"
		s.Work.Merge = cmp.Or(config.MergeMode(a.options["merge"]), s.Work.Merge)
	}
	// drops_test ID [FILE] [base=red] ends a check, in any step, in which the gates pass and the old tests fail.
	transcriptSteps["drops_test"] = func(s *session, a args) {
		check := *passedCheck.check
		check.oldTests = &types.OldTests{
			Files: []string{cmp.Or(a.word(1), "a_test.go")}, Gate: "test", Output: "FAIL hunter2", FailsOnBase: a.options["base"] == "red",
		}
		s.endJob(a.word(0), s.byID[a.word(0)].Progress.Step, Result{check: &check, candidate: worktree.Candidate{Commit: a.word(0)}})
	}
	// rounds N limits the reviews of a task.
	transcriptSteps["rounds"] = func(s *session, a args) { s.Work.Rounds, _ = strconv.Atoi(a.word(0)) }
	// owns AGENT ID says that the agent has added the task.
	transcriptSteps["owns"] = func(s *session, a args) { s.byID[a.word(1)].From = a.word(0) }
	// person_merges ID
	transcriptSteps["person_merges"] = func(s *session, a args) { s.printRefusal(s.Merge(s.byID[a.word(0)])) }
	// reports_pass AGENT ID calls report_task in the task's thread.
	transcriptSteps["reports_pass"] = func(s *session, a args) {
		_, err := s.Report(a.word(0), types.Message{Thread: s.byID[a.word(1)].Thread}, types.TaskReport{Status: reportPass})
		s.printRefusal(err)
	}
	// accepted ID prints its risks, and who has accepted its old tests.
	transcriptSteps["accepted"] = func(s *session, a args) {
		t := s.byID[a.word(0)]
		s.printf("risks [%s], accepted by [%s]", t.ListRisks(), cmp.Or(t.OldTests, &types.OldTests{}).AcceptedBy)
	}
}

func TestAPullRequestNeedsNoVerdictOnItsOldTests(t *testing.T) {
	b := &Board{Work: config.Work{Merge: config.MergeAuto}}
	task := &store.Task{Task: types.Task{OldTests: &types.OldTests{}}}
	for _, byPR := range []bool{false, true} {
		task.ByPR = byPR
		if b.needsReview(task) == byPR {
			t.Errorf("by pull request: %t, and so is its need of a review", byPR)
		}
	}
}

func TestAReviewerSeesTheChangedTestsOfALongDiff(t *testing.T) {
	task := &store.Task{Task: types.Task{OldTests: &types.OldTests{Files: []string{"z_test.go"}}}}
	diff := "diff --git a/a.go b/a.go\n" + strings.Repeat("+code\n", maxDiffBytes) + "diff --git a/z_test.go b/z_test.go\n-the test\n"
	if prompt := reviewPrompt(task, Member{}, "", diff); !strings.Contains(prompt, "-the test\ndiff --git a/a.go b/a.go\n+code") {
		t.Fatal("the prompt lacks the test, or the code")
	}
}

func TestAnAgentIsToldOfOldTestsOnlyIfThereAreGates(t *testing.T) {
	isTold := func(gates ...config.Gate) bool {
		return strings.Contains(taskPrompt(&store.Task{}, Member{}, config.Work{Gates: gates}), oldTestsRule)
	}
	if isTold() || !isTold(config.Gate{Run: "make"}) {
		t.Fail()
	}
}
