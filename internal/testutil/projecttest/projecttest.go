// Package projecttest creates a project with a worktree folder, for tests that need no git.
package projecttest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// WithWorktree creates a temporary folder that holds the project "shop" and its worktree
// "shop-crux/dev". It returns the folder and the worktree.
func WithWorktree(t testing.TB) (parent, worktree string) {
	t.Helper()
	parent = fileutil.Resolve(t.TempDir())
	p := project.Project(filepath.Join(parent, "shop"))
	root := filepath.Join(parent, "shop-crux")
	worktree = filepath.Join(root, "dev")
	err := errors.Join(
		os.MkdirAll(worktree, 0o700),
		os.MkdirAll(p.State(), 0o700),
		os.WriteFile(filepath.Join(root, project.OwnerFile), []byte(p), 0o600),
		p.SetLayout(project.Layout{Project: p, Top: string(p), Current: project.Area{Root: root, Dir: root}}),
	)
	if err != nil {
		t.Fatal(err)
	}
	return parent, worktree
}
