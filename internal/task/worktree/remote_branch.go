package worktree

import (
	"cmp"
	"context"
	"errors"
)

// RemoteBranch is what crux knows of a task's branch on the remote. Other people may push to that too.
type RemoteBranch struct {
	// Name is "" until the first push is prepared.
	Name string
	// Head is its commit as last seen, and the lease for the next push. Source is the commit of the local
	// branch that has the same work.
	Head, Source string
	// Pending and PendingSource are the same for a push that may or may not have been made.
	Pending, PendingSource string
	// HasOthers is true if it has commits that crux did not push. Such a branch is never rewritten.
	HasOthers bool
}

// pushed returns the branch as it is after its pending push.
func (b RemoteBranch) pushed() RemoteBranch {
	return RemoteBranch{Name: b.Name, Head: b.Pending, Source: b.PendingSource, HasOthers: b.HasOthers}
}

// Sync fetches a task's remote branch, and brings what others have pushed there into its local branch.
// The error may be a *BlockedError.
func (r *Repo) Sync(ctx context.Context, remote Remote, branch string, known RemoteBranch) (RemoteBranch, error) {
	if known.Name == "" {
		return known, nil
	}
	head, err := r.Fetch(ctx, remote, known.Name)
	if err != nil || head == "" {
		return RemoteBranch{Name: known.Name}, err
	}
	if known.Pending != "" {
		wasPushed, err := r.git.Contains(ctx, head, known.Pending)
		if err != nil {
			return known, err
		}
		if wasPushed {
			known = known.pushed()
		}
	}
	if known.Head == "" { // somebody else has taken the name
		return RemoteBranch{}, nil
	}
	synced := RemoteBranch{Name: known.Name, Head: head, Source: known.Source, HasOthers: known.HasOthers || head != known.Head}
	if head == known.Head {
		return synced, nil
	}
	synced.Source = head
	return synced, r.joinRemote(ctx, branch, known.Source, head)
}

// joinRemote puts what a local branch has gained since source on top of head, including any conflict markers.
func (r *Repo) joinRemote(ctx context.Context, branch, source, head string) error {
	tip, err := r.Tip(ctx, branch)
	if err != nil {
		return err
	}
	joined := head
	if tip != "" && tip != source {
		isJoined, err := r.git.Contains(ctx, tip, head)
		if err != nil || isJoined {
			return err
		}
		applied, err := r.Apply(ctx, Change{Start: source, Head: tip}, head)
		if err != nil {
			return err
		}
		message := "Merge the remote's " + branch + "\n\n" + trailerPrefix + "Branch: " + branch
		if joined, err = r.git.CommitTree(ctx, applied.Tree, message, tip, head); err != nil {
			return err
		}
	}
	dir, err := r.findCheckoutOf(ctx, branch, "")
	if err != nil {
		return err
	}
	if dir != "" {
		return blockedf("%s is checked out in %s; switch to another branch there", branch, dir)
	}
	return r.moveRef(ctx, heads+branch, joined, tip)
}

// Fit says whether a change can be proposed for a base as it is.
type Fit int

// The ways in which a change fits.
const (
	Fits     Fit = iota
	MustMove     // it has to be moved onto the base's newest commit
	IsInBase     // the base already has it
)

// Fit compares a change with a base. pushed is the head of its remote branch, or "".
func (r *Repo) Fit(ctx context.Context, change Change, pushed, base string) (Fit, error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return Fits, err
	}
	applied, err := r.Apply(ctx, change, tip)
	if err != nil || len(applied.Conflicts) > 0 {
		return MustMove, err
	}
	tree, err := r.git.Resolve(ctx, tip+"^{tree}")
	if err != nil || tree == applied.Tree {
		return IsInBase, err
	}
	// A start that has left the base, as after a squash, would show in the pull request as the task's own work.
	hasStart, err := r.git.Contains(ctx, tip, change.Start)
	if err != nil || !hasStart {
		return MustMove, err
	}
	// If the remote branch has newer commits of the base than the change has, the next commit would undo them.
	fork, err := r.git.MergeBase(ctx, tip, cmp.Or(pushed, change.Start))
	if err != nil {
		return Fits, err
	}
	hasFork, err := r.git.Contains(ctx, change.Start, fork)
	if !hasFork {
		return MustMove, err
	}
	return Fits, err
}

// ConflictsWithBase returns the files in which a commit conflicts with a base.
func (r *Repo) ConflictsWithBase(ctx context.Context, commit, base string) ([]string, error) {
	change, err := r.findChange(ctx, "", commit, base)
	if err != nil {
		return nil, err
	}
	_, conflicts, err := r.Rebase(ctx, change, base)
	return conflicts, err
}

// BaseContains reports whether a commit is part of a base's history.
func (r *Repo) BaseContains(ctx context.Context, base, commit string) bool {
	contains, _ := r.git.Contains(ctx, baseRefName(base), commit) // git may not have the commit
	return contains
}

// LastPush is what crux has pushed of a task before: where its change started, and the message of its first commit.
type LastPush struct{ Start, Message string }

// CommitToPush returns the commit that gives a remote branch exactly the files of a checked change. A fix is one
// more commit on the branch. A change with a new start replaces crux's commits with one, unless others have
// commits there: then the start is merged. The error may be a SignError.
func (r *Repo) CommitToPush(ctx context.Context, branch string, change Change, known RemoteBranch, last LastPush, base string) (string, error) {
	message, err := r.git.CommitMessage(ctx, change.Head)
	if err != nil {
		return "", err
	}
	parents := []string{change.Start}
	if known.Head != "" {
		hasStart, err := r.git.Contains(ctx, known.Head, change.Start)
		if err != nil {
			return "", err
		}
		trees, err := r.git.ResolveAll(ctx, known.Head+"^{tree}", change.Head+"^{tree}")
		switch {
		case err != nil || hasStart && trees[0] == trees[1]:
			return known.Head, err
		case hasStart && (known.HasOthers || change.Start == last.Start):
			parents = []string{known.Head}
		case known.HasOthers:
			parents = []string{known.Head, change.Start}
			message = "Merge branch '" + BranchOf(base) + "' into " + known.Name
		}
	}
	if parents[0] == change.Start {
		message = cmp.Or(last.Message, message)
	}
	commit, err := r.commitAsUser(ctx, change.Head+"^{tree}", message, parents...)
	if err != nil {
		return "", err
	}
	return commit, r.setRef(ctx, candidateRefs+branch, commit) // so that git does not prune it
}

// Push makes a remote branch's pending push, with its Head as the lease. The local branch then follows, unless it is
// in use or has moved on. The error is ErrMoved if the remote branch is neither at Head nor at Pending.
func (r *Repo) Push(ctx context.Context, remote Remote, branch string, known RemoteBranch) (RemoteBranch, error) {
	if known.Pending != known.Head {
		if err := r.push(ctx, remote, known.Name, known.Pending, known.Head); err != nil {
			return known, err
		}
	}
	known = known.pushed()
	tip, err := r.Tip(ctx, branch)
	if err != nil || tip != known.Source && tip != known.Head {
		return known, err
	}
	err = r.joinRemote(ctx, branch, known.Source, known.Head)
	if _, isInUse := errors.AsType[*BlockedError](err); isInUse {
		return known, nil
	}
	known.Source = known.Head
	return known, err
}

// MarkMerged records that a branch's work, as of head, was merged on the forge.
func (r *Repo) MarkMerged(ctx context.Context, branch, head string) error {
	return r.setRef(ctx, mergedRefs+branch, head)
}
