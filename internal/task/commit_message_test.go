package task

import (
	"strings"
	"testing"

	"crux/internal/store"
	"crux/pkg/types"
)

func TestTheCommitsMessage(t *testing.T) {
	long := strings.Repeat("word ", 20) + "end"
	for _, c := range []struct{ text, own, reported, want string }{
		{"Add a lexer", "", "", "Add a lexer"},
		{"Add a lexer\nwith tests", "", "", "Add a lexer\n\nwith tests"},
		{"Add a lexer", "feat: own", "", "feat: own"},
		{"Add a lexer", "feat: own", "feat: reported", "feat: reported"},
		{long, "", "", "\n\n" + long},
	} {
		got := commitMessage(store.Task{Task: types.Task{Text: c.text}, Progress: store.Progress{CommitMessage: c.reported}}, c.own)
		if got != c.want && (c.text != long || !strings.HasSuffix(got, c.want)) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestACommitClosesOnlyItsOwnIssue(t *testing.T) {
	task := store.Task{Task: types.Task{Title: "Add dates", Text: "Issue #7: Add dates\n\nA long story", Issue: 7}}
	expect := func(own, want string) {
		t.Helper()
		if got := commitMessage(task, own); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("", "Add dates\n\nCloses #7")
	expect("Fix #8", "Fix issue #8\n\nCloses #7")
	task.ByPR = true
	expect("Fix #8", "Fix issue #8")
}
