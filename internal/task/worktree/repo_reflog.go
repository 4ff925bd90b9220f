package worktree

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// reflogAction starts the message of every reflog entry that crux writes.
const reflogAction = "crux"

func (r *Repo) reflogPath(base string) string {
	return filepath.Join(r.commonDir, "logs", baseRefName(base))
}

// reflogEntry is a line of a reflog. author includes the time, so that comparing two entries tells
// moves apart.
type reflogEntry struct{ old, new, author, action string }

func readReflog(path string) (log []reflogEntry) {
	for line := range strings.Lines(readText(path)) {
		var entry reflogEntry
		line, entry.action, _ = strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		entry.old, line, _ = strings.Cut(line, " ")
		entry.new, entry.author, _ = strings.Cut(line, " ")
		log = append(log, entry)
	}
	return log
}

// commitActionPattern matches the reflog actions that create a commit, as opposed to moving to an
// existing one.
var commitActionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:commit|revert|am\b|cherry-pick: [^f]` +
		`|[^:]*\((?:pick|squash|fixup|reword|continue)\)|.*: Merge made by)`)
})

// commitsMadeHere returns the commits that were created in this worktree, and that are reachable
// from tip but not from any of without.
func (w *worktree) commitsMadeHere(ctx context.Context, tip string, without ...string) ([]string, error) {
	without = slices.DeleteFunc(without, func(commit string) bool { return commit == "" })
	args := slices.Concat([]string{"rev-list", "--ignore-missing", tip, "--not"}, without, []string{"--"})
	between, err := w.git.Output(ctx, args...)
	if err != nil || between == "" {
		return nil, err
	}
	own := map[string]bool{}
	for _, entry := range readReflog(w.gitPath("logs/HEAD")) {
		if commitActionPattern().MatchString(entry.action) {
			own[entry.new] = true
		}
	}
	return slices.DeleteFunc(strings.Fields(between), func(id string) bool { return !own[id] }), nil
}

// commitsMadeHereOnBase returns this worktree's commits since start that are on the base. They got
// there in a way that GuardBase cannot tell from a person's action, such as a push, or a merge in
// the user's checkout.
func (w *worktree) commitsMadeHereOnBase(ctx context.Context, base, start string) ([]string, error) {
	if start == "" {
		return nil, nil
	}
	return w.commitsMadeHere(ctx, baseRefName(base), start)
}
