package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// RevertTarget is a merged task whose work is to be taken out of the base.
type RevertTarget struct {
	MergedTask
	// Pushed is the change of its pull request, if it was merged on a forge.
	Pushed Change
}

// Inverse is a change, on top of the base, that undoes the work of merged tasks.
type Inverse struct {
	Change
	// Conflicts lists the files in which later work is in the way. They are as in ApplyResult.Tree.
	Conflicts []string
	// Commits are those that it undoes, newest first. Message is that of the oldest.
	Commits []string
	Message string
}

// landedWork is a task's change, and the commit with which the base got it.
type landedWork struct {
	Change
	commit string
}

func (c Change) inverse() Change { return Change{Start: c.Head, Head: c.Start} }

// Revert undoes the work of tasks, newest first, in one commit on top of the base, and puts branch there.
// It replaces whatever the branch had, so that it is safe to repeat.
func (r *Repo) Revert(ctx context.Context, branch, base string, targets []RevertTarget) (inverse Inverse, err error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return inverse, err
	}
	works, err := r.findLandedWork(ctx, tip, targets)
	if err != nil {
		return inverse, err
	}
	inverse.Change = Change{Start: tip, Head: tip}
	for _, work := range works {
		applied, err := r.Apply(ctx, work.inverse(), inverse.Head)
		if err != nil {
			return inverse, err
		}
		inverse.Conflicts = append(inverse.Conflicts, applied.Conflicts...)
		inverse.Commits = append(inverse.Commits, work.commit)
		if inverse.Message, err = r.git.CommitMessage(ctx, work.Head); err != nil {
			return inverse, err
		}
		subject := "Revert " + strings.Join(inverse.Commits, ", ")
		if inverse.Head, err = r.git.CommitTree(ctx, applied.Tree, subject, tip); err != nil {
			return inverse, err
		}
	}
	inverse.Conflicts = slices.Compact(slices.Sorted(slices.Values(inverse.Conflicts)))
	return inverse, r.setRef(ctx, heads+branch, inverse.Head)
}

// findLandedWork returns what each task has added to the base, newest first.
func (r *Repo) findLandedWork(ctx context.Context, tip string, targets []RevertTarget) (works []landedWork, err error) {
	var merged []MergedTask
	for _, target := range targets {
		merged = append(merged, target.MergedTask)
	}
	commits, _, err := r.findTaskCommits(ctx, tip, merged)
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		work, err := r.workOf(ctx, target, commits[target.ID])
		if err != nil {
			return nil, err
		}
		works = append(works, work)
	}
	return works, r.sortNewestFirst(ctx, works)
}

// workOf returns what a task has added to the base. own is the commit that names the task, or "".
func (r *Repo) workOf(ctx context.Context, target RevertTarget, own string) (landedWork, error) {
	isFromForge := target.Pushed.Head != ""
	commit := own
	if isFromForge {
		commit = target.Commit
	}
	found, err := r.git.ResolveAll(ctx, commit+"^", target.Pushed.Head+"^{commit}")
	if err != nil {
		return landedWork{}, err
	}
	parent := found[0]
	hasPushed := found[1] != ""
	work := landedWork{Change{Start: parent, Head: commit}, commit}
	switch {
	case parent == "" && hasPushed:
		return landedWork{target.Pushed, target.Pushed.Head}, nil
	case parent == "":
		return work, fmt.Errorf("git no longer has the commit of task %s, so its change is not known", target.ID)
	case !hasPushed:
		return work, nil
	}
	// A merge or a squash has all of the pull request, with what colleagues have added to it. After a
	// rebase, the commits before the last have some of the work.
	isWhole, err := r.containsChange(ctx, parent, target.Pushed.inverse())
	if !isWhole {
		work.Change = target.Pushed
	}
	return work, err
}

// sortNewestFirst orders works by the history. Their dates would not do, as several may land in one second.
func (r *Repo) sortNewestFirst(ctx context.Context, works []landedWork) error {
	if len(works) < 2 {
		return nil
	}
	var revisions []string
	for _, work := range works {
		revisions = append(revisions, work.commit)
	}
	fork, err := r.git.Query(ctx, append([]string{"merge-base", "--octopus"}, revisions...)...)
	if err != nil {
		return err
	}
	if fork != "" {
		revisions = append(revisions, "^"+fork+"^@")
	}
	out, err := r.git.WithLines(revisions).Output(ctx, "rev-list", "--stdin", "--topo-order")
	order := strings.Fields(out)
	slices.SortStableFunc(works, func(a, b landedWork) int { return slices.Index(order, a.commit) - slices.Index(order, b.commit) })
	return err
}
