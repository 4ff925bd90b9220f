package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/config"
)

// Change is the difference between two commits. It is all that a task brings to the base.
type Change struct {
	Start string `json:"Start"`
	Head  string `json:"Head"`
}

// Task is what the repository is told of a task.
type Task struct {
	ID, Agent, Branch string
	// Start is the commit that its change was last known to start from. With "" that is
	// where its branch left the base.
	Start string
}

// Described is a change, and what can be read from its commits.
type Described struct {
	Change
	// Tree names the files at its Head.
	Tree string
	// Empty says that it changes nothing.
	Empty bool
	// Conflicts are the files to which it adds the markers of a merge.
	Conflicts []string
	// Links are the new ones that lead into a checkout by an absolute path, and so nowhere in a clone.
	Links []string
}

// Describe returns the change of a task whose work is at head.
func (r *Repo) Describe(ctx context.Context, task Task, head string, work config.Work) (Described, error) {
	change, err := r.findChange(ctx, task.Start, head, work.Base)
	if err != nil {
		return Described{}, err
	}
	trees, err := r.git.Output(ctx, "rev-parse", change.Start+"^{tree}", change.Head+"^{tree}")
	if err != nil {
		return Described{}, err
	}
	before, after, _ := strings.Cut(trees, "\n")
	conflicts, err := r.filesWithMarkers(ctx, change)
	if err != nil {
		return Described{}, err
	}
	links, err := r.linksIntoCheckout(ctx, change)
	return Described{Change: change, Tree: after, Empty: before == after, Conflicts: conflicts, Links: links}, err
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

// findChange finds where the work at head starts, which an agent's own merge, rebase or
// reset may have changed. The merge base alone would not do: once the user has taken
// a commit out of the base, that commit would count as the task's.
func (r *Repo) findChange(ctx context.Context, recordedStart, head, base string) (Change, error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return Change{}, err
	}
	if recordedStart == "" { // the base's log has the commits that the user has taken out of it
		recordedStart, _ = r.git.Output(ctx, "merge-base", "--fork-point", heads+base, head) // there may be none
	}
	if recordedStart != tip && recordedStart != "" { // git drops an old commit that nothing refers to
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
	case mergeBase: // the work has none of the base's later commits
		start, err := r.git.MergeBase(ctx, recordedStart, head)
		return Change{start, head}, err
	case recordedStart: // it has followed the base
		return Change{mergeBase, head}, nil
	}
	// It has followed a base that was rewritten. Apply drops what the two have in common.
	return Change{recordedStart, head}, nil
}
