package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
)

const gitlinkMode = "160000"

// indexEntry is a line of `git ls-files -v --stage`.
type indexEntry struct{ tag, mode, id, stage, path string }

func (e indexEntry) isFile() bool { return strings.HasPrefix(e.mode, "100") }

func (g git) staged(ctx context.Context, options ...string) ([]indexEntry, error) {
	lines, err := g.list(ctx, append([]string{"ls-files", "-z", "-v", "--stage"}, options...)...)
	all := make([]indexEntry, len(lines))
	for i, line := range lines {
		entry := &all[i]
		entry.tag, line, _ = strings.Cut(line, " ")
		entry.mode, line, _ = strings.Cut(line, " ")
		entry.id, line, _ = strings.Cut(line, " ")
		entry.stage, entry.path, _ = strings.Cut(line, "\t")
	}
	return all, err
}

// unflag takes off the marks by which git overlooks a tracked file. With keepAbsent, a
// file that a sparse checkout hides stays hidden, or it would count as deleted.
func (g git) unflag(ctx context.Context, all []indexEntry, keepAbsent bool) error {
	var assumed, skipped []string
	for _, entry := range all {
		if entry.tag == "h" || entry.tag == "s" {
			assumed = append(assumed, entry.path)
		}
		if strings.EqualFold(entry.tag, "s") && (!keepAbsent || exists(filepath.Join(g.dir, entry.path))) {
			skipped = append(skipped, entry.path)
		}
	}
	if err := g.update(ctx, assumed, "--no-assume-unchanged", "--stdin"); err != nil {
		return err
	}
	return g.update(ctx, skipped, "--no-skip-worktree", "--stdin")
}

func (g git) update(ctx context.Context, lines []string, how ...string) error {
	if len(lines) == 0 {
		return nil
	}
	return g.withPaths(lines).do(ctx, append([]string{"update-index", "-z"}, how...)...)
}

func (g git) withPaths(paths []string) git { return g.with(strings.Join(paths, "\x00") + "\x00") }

// copyIndex keeps the index's time, by which git tells which files may have changed unnoticed.
func copyIndex(from, to string) error {
	if err := errors.Join(os.RemoveAll(to), os.RemoveAll(to+".lock")); err != nil {
		return err
	}
	info, err := os.Stat(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(copyFile(from, to, info.Mode()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// status is how a worktree's files differ from its index. A folder has a final slash.
type status struct {
	changed, deleted, untracked, ignored []string
	// repositories lie in the worktree without being submodules.
	repositories []string
}

func (g git) status(ctx context.Context) (s status, err error) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all"}
	g.strict = true
	lines, err := g.list(ctx, args...)
	if errors.Is(err, os.ErrPermission) {
		fileutil.MakeTreeWritable(g.dir)
		g.strict = false // what is left is another user's, such as a container's data
		lines, err = g.list(ctx, args...)
	}
	for _, line := range lines {
		switch code, path := line[:2], line[3:]; {
		case code == "!!":
			s.ignored = append(s.ignored, path)
		case code == "??" && strings.HasSuffix(path, "/"):
			s.repositories = append(s.repositories, path)
		case code == "??":
			s.untracked = append(s.untracked, path)
		case code[1] == 'D' && code[0] != 'U':
			s.deleted = append(s.deleted, path)
		case code[1] != ' ':
			s.changed = append(s.changed, path)
		}
	}
	return s, err
}
