package task

import (
	"slices"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/task/worktree"
)

func init() {
	// revert ID [dependents] [key=KEY]
	transcriptSteps["revert"] = func(s *session, a args) {
		t, err := s.Revert(s.byID[a.word(0)], a.word(1) == "dependents", a.options["key"])
		s.printRefusal(err)
		if err == nil {
			s.printf("%s also reverts %v of %v", t.ID, t.AlsoReverts, t.Dependents)
		}
	}
	// inverted ID [conflicts|fails|empty] ends the first step of a revert, and prints what it has undone.
	transcriptSteps["inverted"] = func(s *session, a args) {
		id := a.word(0)
		var undone []string
		for _, work := range s.worksToRevert(s.byID[id]) {
			undone = append(undone, work.ID)
		}
		s.printf("undone: %v", undone)
		s.endJob(id, stepReverting, Result{branch: "crux/" + id})
		s.endJob(id, stepReverting, map[string]Result{
			"":          passedCheck,
			"fails":     failedCheck,
			"conflicts": {inverse: worktree.Inverse{Conflicts: []string{"a.go"}}},
			"empty":     {check: &checkResult{CheckResult: worktree.CheckResult{IsEmpty: true}}},
		}[a.word(1)])
	}
	// by_hand makes it `merge: manual`.
	transcriptSteps["by_hand"] = func(s *session, _ args) { s.Work.Merge = config.MergeManual }
	// has_landed ID... merges waiting tasks, with no steps.
	transcriptSteps["has_landed"] = func(s *session, a args) {
		for _, id := range a.words {
			s.byID[id].Commit = "of-" + id
			s.finishOwnWork(s.byID[id])
		}
	}
}

func TestARevertsMessagesComeEverCloserToTheWorksOwn(t *testing.T) {
	for message, want := range map[string][]string{
		"Add tax":               {`Revert "Add tax"`, "revert: Add tax", "Revert Add tax", "Revert"},
		"feat(cart): add a tax": {"revert: feat(cart): add a tax", `Revert "feat(cart): add a tax"`, "feat(cart): revert add a tax", "feat(cart): revert ad"},
		"[SHOP-1] Add tax":      {`Revert "[SHOP-1] Add tax"`, "revert: [SHOP-1] Add tax", "[SHOP-1] Revert Add tax", "[SHOP-1] Revert"},
	} {
		trailers := "\n\nWhy.\n\nSigned-off-by: Pat\nCloses: #3\nCrux-Task: tax\n"
		messages := revertMessages(worktree.Inverse{Commits: []string{"abc"}, Message: message + trailers})
		var subjects []string
		for _, candidate := range messages {
			subjects = append(subjects, firstLine(candidate))
		}
		if !slices.Equal(subjects, want) || !strings.HasSuffix(messages[2], "\n\nThis reverts commit abc.\n\nSigned-off-by: Pat\n") {
			t.Errorf("for %q, got %q", message, messages)
		}
	}
}
