package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/config"
)

// Change is the difference between two commits. A task adds exactly this to the base.
type Change struct {
	Start string `json:"Start"`
	Head  string `json:"Head"`
}

// Task is what this package needs to know about a task.
type Task struct {
	ID, Agent, Branch string
	// Start is the last known commit from which the task's change starts. If it is "", the change
	// starts where the branch forked from the base.
	Start string
	// IsConfined runs the setup command, the hooks and the gates in a sandbox, since they run what the agent wrote.
	IsConfined bool
}

// ChangeInfo is a change, with facts read from its commits.
type ChangeInfo struct {
	Change
	// Tree is the id of Head's tree.
	Tree string
	// IsEmpty is true if the change touches no file.
	IsEmpty bool
	// Conflicts lists the files to which the change adds conflict markers.
	Conflicts []string
	// Links lists the new symlinks that point into a checkout by an absolute path. They would be
	// broken in any other clone.
	Links []string
}

// Describe returns the change of a task whose work is at head.
func (r *Repo) Describe(ctx context.Context, task Task, head string, work config.Work) (ChangeInfo, error) {
	change, err := r.findChange(ctx, task.Start, head, work.Base)
	if err != nil {
		return ChangeInfo{}, err
	}
	trees, err := r.git.Output(ctx, "rev-parse", change.Start+"^{tree}", change.Head+"^{tree}")
	if err != nil {
		return ChangeInfo{}, err
	}
	before, after, _ := strings.Cut(trees, "\n")
	conflicts, err := r.filesWithMarkers(ctx, change)
	if err != nil {
		return ChangeInfo{}, err
	}
	links, err := r.linksIntoCheckout(ctx, change)
	return ChangeInfo{Change: change, Tree: after, IsEmpty: before == after, Conflicts: conflicts, Links: links}, err
}

func (r *Repo) linksIntoCheckout(ctx context.Context, change Change) (links []string, err error) {
	changes, err := r.git.DiffTrees(ctx, change.Start, change.Head)
	for path, c := range changes {
		id, isLink := strings.CutPrefix(c.New, "120000 ")
		if !isLink {
			continue
		}
		target, err := r.git.Output(ctx, "cat-file", "blob", id)
		if err != nil {
			return nil, err
		}
		if !filepath.IsAbs(target) {
			continue
		}
		if _, ok := r.pathInAnyCheckout(filepath.Join(target, "x")); ok { // with "x", a link to a checkout's top counts too
			links = append(links, path)
		}
	}
	slices.Sort(links)
	return links, err
}

// findChange works out where the work at head starts. The agent may have moved the start with a
// merge, a rebase or a reset. The merge base alone is not enough: a commit that the user has
// removed from the base would count as the task's.
func (r *Repo) findChange(ctx context.Context, recordedStart, head, base string) (Change, error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return Change{}, err
	}
	if recordedStart == "" { // --fork-point reads the base's reflog, which still has the removed commits
		recordedStart, _ = r.git.Output(ctx, "merge-base", "--fork-point", baseRefName(base), head) // there may be none
	}
	if recordedStart != tip && recordedStart != "" { // git may have pruned the commit by now
		if recordedStart, err = r.git.Resolve(ctx, recordedStart+"^{commit}"); err != nil {
			return Change{}, err
		}
	}
	if recordedStart == tip || recordedStart == "" {
		start, err := r.git.MergeBase(ctx, tip, head)
		return Change{start, head}, err
	}
	mergeBase, err := r.git.Query(ctx, "merge-base", tip, head)
	if err != nil {
		return Change{}, err
	}
	older := ""
	if mergeBase != "" {
		if older, err = r.git.Query(ctx, "merge-base", mergeBase, recordedStart); err != nil {
			return Change{}, err
		}
	}
	switch older {
	case mergeBase: // the work contains none of the base's later commits
		start, err := r.git.MergeBase(ctx, recordedStart, head)
		return Change{start, head}, err
	case recordedStart: // the agent has merged the base, or rebased onto it
		return Change{mergeBase, head}, nil
	}
	// The agent has merged a base that was rewritten. Apply drops what the two have in common.
	return Change{recordedStart, head}, nil
}
