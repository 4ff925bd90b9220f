package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/task/worktree/git"
)

// explainBareRepo returns an error with advice if g.Dir is a bare repository, or holds one beside
// its worktrees. For any other folder it returns nil.
func explainBareRepo(ctx context.Context, g git.Client) error {
	folder := g.Dir
	candidates := []string{folder}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		dir := filepath.Join(folder, entry.Name())
		if fileutil.Exists(filepath.Join(dir, "HEAD")) {
			candidates = append(candidates, dir)
		}
	}
	g.Options = []string{"-c", "safe.bareRepository=all"}
	for _, dir := range candidates {
		g.Dir = dir
		listed, _ := g.Output(ctx, "worktree", "list", "--porcelain") // most candidates are not repositories
		records := strings.Split(listed, "\n\n")
		if !strings.HasSuffix(strings.TrimSpace(records[0]), "\nbare") {
			continue
		}
		var dirs []string
		for _, record := range records {
			line, _, _ := strings.Cut(record, "\n")
			dirs = append(dirs, strings.TrimPrefix(line, "worktree "))
		}
		return bareError(folder, dirs[0], dirs[1:])
	}
	return nil
}

func bareError(folder, repository string, worktrees []string) error {
	var usersWorktrees []string
	for _, dir := range worktrees {
		if fileutil.Exists(dir) && !fileutil.Exists(filepath.Join(gitDir(dir), notesFile)) {
			usersWorktrees = append(usersWorktrees, dir)
		}
	}
	cause := fmt.Sprintf("%s is not a checkout: the repository %s is bare, and tasks need a checkout to merge into",
		folder, repository)
	if len(usersWorktrees) == 0 {
		return fmt.Errorf("%s; make one with `git worktree add`, move .crux into it, and run crux there", cause)
	}
	return fmt.Errorf("%s; move .crux into one of its worktrees, and run crux there: %s", cause, strings.Join(usersWorktrees, ", "))
}
