package worktree

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
)

// ListFiles returns the paths of a commit's plain files, from the top of the repository.
func (r *Repo) ListFiles(ctx context.Context, commit string) (paths []string, err error) {
	entries, err := r.git.List(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	for _, entry := range entries {
		if info, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(info, "100") {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// ReadFile returns a file as a commit has it, without the final newline.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) (string, error) {
	return r.git.Output(ctx, "cat-file", "blob", commit+":"+path)
}

// HidePaths returns a function that rewrites a text for people on other machines. A path in the checkout, or
// in the worktree of this agent, becomes relative, and one in the home starts with ~.
func (r *Repo) HidePaths(agent string) func(string) string {
	home, _ := os.UserHomeDir() // there may be none
	folders := slices.DeleteFunc([]string{r.dirOf(agent), r.git.Dir, home}, func(dir string) bool { return len(dir) <= 1 })
	return func(text string) string {
		for _, dir := range folders {
			short := "."
			if dir == home {
				short = "~"
			}
			path := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(dir) + `($|[^\w-])`)
			text = path.ReplaceAllString(text, "${1}"+short+"${2}")
		}
		return text
	}
}
