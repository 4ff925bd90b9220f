package worktree

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// This file makes one commit of all that an agent has done in its worktree.

// collectedWork is one commit with all the work at HEAD and in the worktree's files.
type collectedWork struct {
	Change
	tree     string
	snapshot snapshot
	// head is the commit of HEAD, and branchTip that of the task's branch. takenOffBase is a commit
	// that GuardBase removed from the base. Each may be "".
	head, branchTip, takenOffBase string
}

// collectWork makes one commit of the work in a worktree. It moves no ref and changes no file.
func (w *worktree) collectWork(ctx context.Context, base string) (collected collectedWork, err error) {
	ids, err := w.git.ResolveAll(ctx, "HEAD", heads+w.Branch, takenRefs+w.name)
	if err != nil {
		return collected, err
	}
	collected.head = ids[0]
	collected.branchTip = ids[1]
	collected.takenOffBase = ids[2]
	// HEAD has no commit if its branch was deleted.
	parents, err := w.pendingParents(ctx, cmp.Or(collected.head, w.TaskStart, baseRefName(base)))
	if err != nil {
		return collected, err
	}
	if collected.Start, err = w.findStart(ctx, parents, base); err != nil {
		return collected, err
	}
	if collected.snapshot, err = w.takeSnapshot(ctx, collected.Start); err != nil {
		return collected, cmp.Or(ctx.Err(), error(RefusedError{err.Error()}))
	}
	if collected.tree, err = w.treeWithoutCruxFiles(ctx, collected.snapshot, collected.Start); err != nil {
		return collected, err
	}
	message, parents, err := w.messageAndParents(ctx, collected, parents, base)
	if err != nil {
		return collected, err
	}
	last, err := w.git.Resolve(ctx, parents[0]+"^{tree}")
	if err != nil {
		return collected, err
	}
	collected.Head = collected.head
	if last != collected.tree || !slices.Equal(parents, []string{collected.head}) {
		collected.Head, err = w.git.CommitTree(ctx, collected.tree, message, parents...)
	}
	return collected, err
}

// pendingParents returns head, and the other parents of a merge that the agent has left unfinished.
func (w *worktree) pendingParents(ctx context.Context, head string) ([]string, error) {
	parents := []string{head}
	for other := range strings.FieldsSeq(readText(w.gitPath("MERGE_HEAD"))) {
		merged, err := w.git.Contains(ctx, head, other)
		if err != nil {
			return nil, err
		}
		if !merged {
			parents = append(parents, other)
		}
	}
	return parents, nil
}

// findStart returns the commit from which the work on top of parents starts.
func (w *worktree) findStart(ctx context.Context, parents []string, base string) (start string, err error) {
	head := parents[0]
	if len(parents) == 1 && w.IsReleased && head == w.DetachedAt { // nothing has been committed since the last task
		return head, nil
	}
	if len(parents) > 1 {
		if head, err = w.git.CommitTree(ctx, head+"^{tree}", "Merge", parents...); err != nil {
			return "", err
		}
	}
	recorded, err := w.newestPulledCommit(ctx, head, base)
	if err != nil {
		return "", err
	}
	change, err := w.repo.findChange(ctx, recorded, head, base)
	return change.Start, err
}

// newestPulledCommit returns the newest commit that the agent has merged or rebased onto, from the
// base or from the base's upstream. The user may since have removed it from the base. If there is
// none, it returns the task's recorded start.
func (w *worktree) newestPulledCommit(ctx context.Context, head, base string) (string, error) {
	start := w.TaskStart
	if start == "" || start == head {
		return start, nil
	}
	for _, from := range [][]string{{"--fork-point", baseRefName(base)}, {base + "@{upstream}"}} {
		point, _ := w.git.Output(ctx, slices.Concat([]string{"merge-base"}, from, []string{head})...) // there may be none
		if point == "" || point == start {
			continue
		}
		// The user may also have merged the task's own commits into the base for a while, to try
		// them.
		own, err := w.commitsMadeHere(ctx, point, start)
		if err != nil {
			return "", err
		}
		isNewer, _ := w.git.Contains(ctx, point, start)
		if isNewer && len(own) == 0 {
			start = point
		}
	}
	return start, ctx.Err()
}

// messageAndParents returns the message and the parents for the commit of the worktree's files. If
// the agent has committed an excluded file, such as a secret, the new commit replaces the agent's
// commits, so that the file is not in the history.
func (w *worktree) messageAndParents(
	ctx context.Context, collected collectedWork, parents []string, base string,
) (string, []string, error) {
	if len(w.Copied)+len(collected.snapshot.excluded) == 0 {
		return w.cruxMessage(savedSubject), parents, nil
	}
	added := []string{"log", "-z", "-c", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "--no-show-signature"}
	paths, err := w.git.List(ctx, slices.Concat(added, parents, []string{"^" + collected.Start, "--"})...)
	if err != nil {
		return "", nil, err
	}
	isExcluded := func(path string) bool { return w.Copied[path] || isExcludedIn(collected.snapshot.excluded, path) }
	if !slices.ContainsFunc(paths, isExcluded) {
		return w.cruxMessage(savedSubject), parents, nil
	}
	message, err := w.repo.AgentCommitMessage(ctx, Change{collected.Start, parents[0]}, base, "")
	return cmp.Or(message, w.cruxMessage(savedSubject)), []string{collected.Start}, err
}

// mergeOtherHeads merges in the task's commits that HEAD lacks: those on its branch, if the agent
// has left the branch, and those that GuardBase removed from the base.
func (w *worktree) mergeOtherHeads(ctx context.Context, collected collectedWork, base string) (Change, error) {
	head := collected.Head
	for _, other := range []string{collected.branchTip, collected.takenOffBase} {
		if other == "" || other == collected.head {
			continue
		}
		// The agent's HEAD is what counts here, because the collected commit may have replaced the
		// agent's commits.
		has, err := w.git.Contains(ctx, cmp.Or(collected.head, head), other)
		if err != nil {
			return Change{}, err
		}
		if has {
			continue
		}
		if head, err = w.repo.mergeCommits(ctx, head, other, w.cruxMessage("Join two lines of work")); err != nil {
			return Change{}, err
		}
	}
	if head == collected.Head {
		return collected.Change, nil
	}
	return w.repo.findChange(ctx, cmp.Or(w.TaskStart, collected.Start), head, base)
}
