package task

import (
	"os/exec"
	"strings"
	"testing"

	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func TestADiffCanBeAskedForAtAnyPoint(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", "/dev/null")
	dir := t.TempDir()
	setup := exec.CommandContext(t.Context(), "sh", "-ec", `
		git init -q -b main; git config user.name P; git config user.email p@example.com
		echo a >a; git add .; git commit -qm first
		git checkout -qb crux/dev/t1; echo work >b; git add .; git commit -qm work
		git checkout -q main; git merge -q --squash crux/dev/t1 >&2; git commit -qm "Work" -m "Crux-Task: t1"
		git rev-parse main^ main`)
	setup.Dir = dir
	out, err := setup.Output()
	if err != nil {
		t.Fatal(err)
	}
	first, merged, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	repo, err := worktree.Open(t.Context(), project.Project(dir))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, id, branch, commit string
		shows                    bool
	}{
		{"not begun", "t1", "", "", false},
		{"its branch is not made yet, or was cleaned away", "t1", "crux/dev/none", "", false},
		{"the base has just moved", "t1", "crux/dev/t1", "", true},
		{"merged and cleaned away", "t1", "crux/dev/none", merged, true},
		{"merged as the first commit, which had its change", "t1", "crux/dev/none", first, false},
		{"merged as another task's commit", "t", "crux/dev/none", merged, false},
		{"its commit is gone", "t1", "crux/dev/t1", strings.Repeat("1", len(merged)), true},
	} {
		patch, err := Diff(t.Context(), repo, nil, store.Task{Task: types.Task{ID: c.id, Base: "main", Branch: c.branch, Commit: c.commit}})
		diff := string(patch.Text)
		if err != nil || strings.HasPrefix(diff, "diff --git a/b b/b") != c.shows || !c.shows && diff != "" {
			t.Errorf("%s: got %q, %v", c.name, diff, err)
		}
	}
}
