package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// Candidate is a checked change as a single commit on top of the base.
type Candidate struct {
	// Commit is "" if there are Conflicts. It is the base's tip if the base already has the change.
	Commit    string
	Conflicts []string
	// NeedsGates is true if no gate has run on the commit's files yet.
	NeedsGates bool
}

// ErrMoved means that the base has moved since a candidate was made, or that a task's branch has
// moved since it was sent to a node.
var ErrMoved = errors.New("the branch has moved")

// MakeCandidate applies a change that Check has returned onto the current base.
func (r *Repo) MakeCandidate(ctx context.Context, change Change, base string) (Candidate, error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil || tip == change.Start {
		return Candidate{Commit: change.Head}, err
	}
	applied, err := r.Apply(ctx, change, tip)
	if err != nil || len(applied.Conflicts) > 0 {
		return Candidate{Conflicts: applied.Conflicts}, err
	}
	before, err := r.git.Resolve(ctx, tip+"^{tree}")
	if err != nil || before == applied.Tree {
		return Candidate{Commit: tip}, err
	}
	message, err := r.git.CommitMessage(ctx, change.Head)
	if err != nil {
		return Candidate{}, err
	}
	commit, err := r.git.CommitTree(ctx, applied.Tree, message, tip)
	return Candidate{Commit: commit, NeedsGates: true}, err
}

// signTimeout limits how long a signing program may wait for a passphrase or a touch.
const signTimeout = time.Minute

// SignError means that a commit could not be signed as the user's git config requires.
type SignError struct{ Cause string }

func (e SignError) Error() string { return e.Cause }

// Sign recreates a candidate's commit as the user's git would now, and signs it if commit.gpgSign
// is set. The error may be ErrMoved or a SignError.
func (r *Repo) Sign(ctx context.Context, base, commit string) (string, error) {
	tip, landed, err := r.locateCandidate(ctx, base, commit)
	if err != nil || landed {
		return commit, err
	}
	message, err := r.git.CommitMessage(ctx, commit)
	if err != nil {
		return "", err
	}
	sign, err := r.git.Query(ctx, "config", "--type=bool", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if sign != "true" {
		return r.git.CommitTree(ctx, commit+"^{tree}", message, tip)
	}
	timeoutCtx, cancel := context.WithTimeout(ctx, signTimeout)
	defer cancel()
	g := r.git.WithInput(message + "\n")
	g.Mark = "" // gpg may start the user's gpg-agent, which crux must not kill
	signed, err := g.Output(timeoutCtx, "commit-tree", "-S", "-p", tip, commit+"^{tree}")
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
	found, err := r.git.Resolve(ctx, commit+"^{commit}")
	if err != nil || found == "" { // git has pruned it
		return tip, false, cmp.Or(err, ErrMoved)
	}
	// The parent must be the tip. A base that was reset could be fast-forwarded too, but would
	// regain the commits that the user dropped.
	parent, err := r.git.Resolve(ctx, commit+"^")
	if err != nil || parent == tip {
		return tip, false, err
	}
	landed, err = r.git.Contains(ctx, tip, commit)
	if err != nil || !landed {
		return tip, false, cmp.Or(err, ErrMoved)
	}
	return tip, true, nil
}
