package task

import (
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func TestAProgramThatReadsLinesGetsAProblemAsOnePrompt(t *testing.T) {
	task := &store.Task{Task: types.Task{Text: "Add a line\nto the list"}, Progress: store.Progress{NextPrompt: "crux adds: this cannot be merged yet, as\nit conflicts"}}
	const want = `crux adds: your folder has your work on the task "Add a line\nto the list"; this cannot be merged yet, as it conflicts`
	if got := taskPrompt(task, Member{IsRegexPlugin: true}, config.Work{}); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAConflictIsToldByItsKind(t *testing.T) {
	text := describeConflicts(worktree.BeginResult{Before: "abc", Conflicts: []string{"a", "logo.png"}, WithMarkers: []string{"a"}})
	for _, part := range []string{"markers in a.", "conflict in logo.png has no markers", "commit abc"} {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}
