package worktree

import (
	"context"
	"path/filepath"
)

// Tracked reports whether git tracks a file of a checkout. Outside a repository none is.
func Tracked(ctx context.Context, path string) bool {
	out, err := git{dir: filepath.Dir(path)}.run(ctx, "ls-files", "--", filepath.Base(path))
	return err == nil && out != ""
}
