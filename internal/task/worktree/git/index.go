package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
)

// GitlinkMode is the mode of a submodule's entry in a tree or an index.
const GitlinkMode = "160000"

// IndexEntry is a line of `git ls-files -v --stage`.
type IndexEntry struct {
	Mode, ID, Stage, Path string
	// tag is "h" for assume-unchanged, "S" for skip-worktree and "s" for both.
	tag string
}

// IsFile reports whether the entry is a regular file, and not a link or a submodule.
func (e IndexEntry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// Status lists how a worktree's files differ from its index. A folder's path ends with a slash.
type Status struct {
	Modified, Deleted, Untracked, Ignored []string
	// Repositories lists the repositories inside the worktree that are not submodules.
	Repositories []string
}

// ListIndex returns the entries of the index. The options are those of `git ls-files`.
func (g Client) ListIndex(ctx context.Context, options ...string) ([]IndexEntry, error) {
	lines, err := g.List(ctx, append([]string{"ls-files", "-z", "-v", "--stage"}, options...)...)
	all := make([]IndexEntry, len(lines))
	for i, line := range lines {
		entry := &all[i]
		entry.tag, line, _ = strings.Cut(line, " ")
		entry.Mode, line, _ = strings.Cut(line, " ")
		entry.ID, line, _ = strings.Cut(line, " ")
		entry.Stage, entry.Path, _ = strings.Cut(line, "\t")
	}
	return all, err
}

// ClearIndexFlags clears assume-unchanged and skip-worktree, which make git overlook a tracked
// file. With keepAbsent, a file that a sparse checkout hides keeps its flag, so that it does not
// count as deleted.
func (g Client) ClearIndexFlags(ctx context.Context, all []IndexEntry, keepAbsent bool) error {
	var assumed, skipped []string
	for _, entry := range all {
		if entry.tag == "h" || entry.tag == "s" {
			assumed = append(assumed, entry.Path)
		}
		if strings.EqualFold(entry.tag, "s") && (!keepAbsent || fileutil.Exists(filepath.Join(g.Dir, entry.Path))) {
			skipped = append(skipped, entry.Path)
		}
	}
	if err := g.UpdateIndex(ctx, assumed, "--no-assume-unchanged", "--stdin"); err != nil {
		return err
	}
	return g.UpdateIndex(ctx, skipped, "--no-skip-worktree", "--stdin")
}

// UpdateIndex runs `git update-index` with lines as its input. It does nothing if there are none.
func (g Client) UpdateIndex(ctx context.Context, lines []string, options ...string) error {
	if len(lines) == 0 {
		return nil
	}
	return g.WithPaths(lines).Run(ctx, append([]string{"update-index", "-z"}, options...)...)
}

// Status returns the worktree's status. If a folder is unreadable, it fixes the permissions and
// tries again.
func (g Client) Status(ctx context.Context) (s Status, err error) {
	args := []string{
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all",
	}
	g.failIfUnreadable = true
	lines, err := g.List(ctx, args...)
	if errors.Is(err, os.ErrPermission) {
		fileutil.MakeTreeWritable(g.Dir)
		// A folder that is still unreadable belongs to another user, such as a container.
		g.failIfUnreadable = false
		lines, err = g.List(ctx, args...)
	}
	for _, line := range lines {
		code := line[:2]
		path := line[3:]
		switch {
		case code == "!!":
			s.Ignored = append(s.Ignored, path)
		case code == "??" && strings.HasSuffix(path, "/"):
			s.Repositories = append(s.Repositories, path)
		case code == "??":
			s.Untracked = append(s.Untracked, path)
		case code[1] == 'D' && code[0] != 'U':
			s.Deleted = append(s.Deleted, path)
		case code[1] != ' ':
			s.Modified = append(s.Modified, path)
		}
	}
	return s, err
}
