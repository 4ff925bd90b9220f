package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"crux/internal/config"
)

// Candidate is a checked change as a single commit, on top of the base or of another candidate.
type Candidate struct {
	// Commit is "" if there are Conflicts. It changes no file if its parent already has the change.
	Commit    string
	Conflicts []string
	// NeedsGates is true if the commit's files have not passed the gates yet.
	NeedsGates bool
}

// ErrMoved means that the base has moved since a candidate was made, or that a task's branch has
// moved since it was sent to a node.
var ErrMoved = errors.New("the branch has moved")

// MakeCandidate applies a change that Check has returned onto ahead, which is the commit of another
// candidate. If ahead is "", it applies the change onto the current base.
func (r *Repo) MakeCandidate(ctx context.Context, task Task, change Change, ahead string, work config.Work) (c Candidate, err error) {
	onto := ahead
	if onto == "" {
		if onto, err = r.baseTip(ctx, work.Base); err != nil {
			return c, err
		}
	}
	applied, err := r.Apply(ctx, change, onto)
	if err != nil || len(applied.Conflicts) > 0 {
		return Candidate{Conflicts: applied.Conflicts}, err
	}
	all, err := r.currentVerdicts(task, work)
	if err != nil {
		return c, err
	}
	c.NeedsGates = len(work.Gates) > 0 && !all.ofTree(applied.Tree).hasPassed()
	if onto == change.Start {
		c.Commit = change.Head
		return c, nil
	}
	before, err := r.git.Resolve(ctx, onto+"^{tree}")
	if err != nil {
		return c, err
	}
	c.NeedsGates = c.NeedsGates && before != applied.Tree
	message, err := r.git.CommitMessage(ctx, change.Head)
	if err != nil {
		return c, err
	}
	if c.Commit, err = r.git.CommitTree(ctx, applied.Tree, message, onto); err != nil {
		return c, err
	}
	// Other candidates are built on this one, so git must not prune it.
	return c, r.setRef(ctx, candidateRefs+task.Branch, c.Commit)
}

// Rebase returns a change as it is on top of the current base, or its conflicts with that. It moves no ref.
// If the base already has the change, the result's Head is its Start.
func (r *Repo) Rebase(ctx context.Context, change Change, base string) (rebased Change, conflicts []string, err error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil || tip == change.Start {
		return change, nil, err
	}
	applied, err := r.Apply(ctx, change, tip)
	if err != nil || len(applied.Conflicts) > 0 {
		return change, applied.Conflicts, err
	}
	before, err := r.git.Resolve(ctx, tip+"^{tree}")
	if err != nil || before == applied.Tree {
		return Change{Start: tip, Head: tip}, nil, err
	}
	head, err := r.git.CommitTree(ctx, applied.Tree, "Move onto "+base, tip)
	return Change{Start: tip, Head: head}, nil, err
}

// signTimeout limits how long a signing program may wait for a passphrase or a touch.
const signTimeout = time.Minute

// SignError means that a commit could not be signed as the user's git config requires.
type SignError struct{ Cause string }

func (e SignError) Error() string { return e.Cause }

// Sign recreates a candidate's commit on top of the base, as the user's git would now, and signs it if
// commit.gpgSign is set. It returns the base's tip for a candidate that changes nothing. The error may be
// a SignError, or ErrMoved unless the base has exactly the files on which the candidate was built.
func (r *Repo) Sign(ctx context.Context, base, commit string) (string, error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return "", err
	}
	// Trees are compared, since the candidate ahead of this one has been recreated too.
	trees, err := r.git.ResolveAll(ctx, tip+"^{tree}", commit+"^^{tree}", commit+"^{tree}")
	switch {
	case err != nil:
		return "", err
	case trees[0] != trees[1]:
		return "", ErrMoved
	case trees[0] == trees[2]:
		return tip, nil
	}
	message, err := r.git.CommitMessage(ctx, commit)
	if err != nil {
		return "", err
	}
	return r.commitAsUser(ctx, commit+"^{tree}", message, tip)
}

// commitAsUser makes a commit, and signs it if commit.gpgSign is set. The error may be a SignError.
func (r *Repo) commitAsUser(ctx context.Context, tree, message string, parents ...string) (string, error) {
	sign, err := r.git.Query(ctx, "config", "--type=bool", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if sign != "true" {
		return r.git.CommitTree(ctx, tree, message, parents...)
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	g := r.git.WithInput(message + "\n")
	g.Mark = "" // gpg may start the user's gpg-agent, which crux must not kill
	args := []string{"commit-tree", "-S", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	signed, err := g.Output(timeoutCtx, args...)
	if timeoutCtx.Err() != nil {
		err = fmt.Errorf("the signing program gave no answer within %s", signTimeout)
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), error(SignError{err.Error()}))
	}
	return signed, nil
}

// locateCandidate returns the base's tip, and whether the base already contains a candidate's
// commit. It returns ErrMoved if the commit is neither in the base nor directly on top of it.
func (r *Repo) locateCandidate(ctx context.Context, base, commit string) (tip string, landed bool, err error) {
	if tip, err = r.baseTip(ctx, base); err != nil {
		return "", false, err
	}
	found, err := r.git.ResolveAll(ctx, commit+"^{commit}", commit+"^")
	if err != nil || found[0] == "" { // git has pruned it
		return tip, false, cmp.Or(err, ErrMoved)
	}
	// The parent must be the tip. A base that was reset could be fast-forwarded too, but would
	// regain the commits that the user dropped.
	if found[1] == tip {
		return tip, false, nil
	}
	landed, err = r.git.Contains(ctx, tip, commit)
	if err != nil || !landed {
		return tip, false, cmp.Or(err, ErrMoved)
	}
	return tip, true, nil
}
