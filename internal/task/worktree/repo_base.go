package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"crux/internal/project"
	"crux/pkg/types"
)

// RemoteBase returns the base that stands for crux's own copy of a branch of the remote. Work that is built on
// it has none of the user's unpushed commits.
func RemoteBase(branch string) string { return remoteRefs + branch }

// BranchOf returns the name of the local or remote branch that a base stands for.
func BranchOf(base string) string { return strings.TrimPrefix(base, remoteRefs) }

// baseRefName returns the full name of a base's ref.
func baseRefName(base string) string {
	if strings.HasPrefix(base, remoteRefs) {
		return base
	}
	return heads + base
}

// MissingBaseError means that the base branch does not exist.
type MissingBaseError struct {
	Base string
	// RenamedTo is the branch's new name, or "" if git knows of no rename.
	RenamedTo string
}

func (e *MissingBaseError) Error() string {
	if e.RenamedTo != "" {
		return fmt.Sprintf("the base branch %q was renamed to %q; write that name as worktrees.base, "+
			"or undo it with `git branch -m %s %s`",
			e.Base, e.RenamedTo, types.ShellWord(e.RenamedTo), types.ShellWord(e.Base))
	}
	return fmt.Sprintf("the base branch %q does not exist; make it with `git branch %s COMMIT`, or name another as worktrees.base",
		e.Base, types.ShellWord(e.Base))
}

// AsRenamedBase returns err as a *MissingBaseError if it says that the base was renamed, and
// otherwise nil.
func AsRenamedBase(err error) *MissingBaseError {
	if missing, ok := errors.AsType[*MissingBaseError](err); ok && missing.RenamedTo != "" {
		return missing
	}
	return nil
}

// CurrentBase is like Base, but returns the new name of a base that was renamed.
func (r *Repo) CurrentBase(ctx context.Context, base string) (string, error) {
	name, err := r.Base(ctx, base)
	if missing := AsRenamedBase(err); missing != nil {
		return missing.RenamedTo, nil
	}
	return name, err
}

// Base returns the name of the base: configured, or the checked-out branch if configured is "". The
// error may be a *MissingBaseError.
func (r *Repo) Base(ctx context.Context, configured string) (string, error) {
	if configured != "" {
		_, err := r.baseTip(ctx, configured)
		return configured, err
	}
	branch, err := r.git.CurrentBranch(ctx)
	if err != nil {
		return "", err
	}
	if branch == "" {
		return "", fmt.Errorf("no branch is checked out in %s (HEAD is detached); check one out, or name one as worktrees.base",
			r.git.Dir)
	}
	tip, err := r.lookUpBase(ctx, branch)
	if err == nil && tip == "" {
		err = noCommitError("the branch " + branch)
	}
	return branch, err
}

// baseTip returns the base's newest commit. The error may be a *MissingBaseError.
func (r *Repo) baseTip(ctx context.Context, base string) (string, error) {
	tip, err := r.lookUpBase(ctx, base)
	if err != nil || tip != "" {
		return tip, err
	}
	renamed, err := r.renamedTo(ctx, base)
	if err != nil {
		return "", err
	}
	return "", &MissingBaseError{Base: base, RenamedTo: renamed}
}

// lookUpBase returns the base's newest commit, or "" if the branch is missing. It records when the
// branch was last seen, for renamedTo.
func (r *Repo) lookUpBase(ctx context.Context, base string) (string, error) {
	now := time.Now().Unix()
	// rev-parse would accept main~1 as a branch. for-each-ref also matches main/x, so the name is
	// compared below.
	out, err := r.git.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname)", baseRefName(base))
	tip, ref, _ := strings.Cut(out, " ")
	if err != nil || ref != baseRefName(base) {
		return "", err
	}
	// This fails in a project that has never run, which has no state folder.
	_ = os.WriteFile(r.lastSeenFile(base), fmt.Appendln(nil, now), 0o600)
	return tip, nil
}

func (r *Repo) lastSeenFile(base string) string { return r.project.State("base-" + project.Key(base)) }

// renamedTo returns the new name of the branch that was last called base, or "". A renamed branch
// keeps its reflog, and git logs each rename there.
func (r *Repo) renamedTo(ctx context.Context, base string) (string, error) {
	out, err := r.git.Output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gD %gs",
		"--basic-regexp", "--grep-reflog=^Branch: ", "--glob="+heads+"*")
	if err != nil {
		return "", err
	}
	// A rename from before the base was last seen concerns an earlier branch of the same name.
	since, _ := strconv.ParseInt(readText(r.lastSeenFile(base)), 10, 64)
	copies := map[string]bool{}
	for line := range strings.SplitSeq(out, "\n") { // newest first, as "refs/heads/NAME@{TIME} SUBJECT"
		ref, rest, _ := strings.Cut(line, "@{")
		stamp, subject, _ := strings.Cut(rest, "} ")
		at, _ := strconv.ParseInt(stamp, 10, 64)
		if strings.HasPrefix(subject, "Branch: copied ") {
			copies[ref] = true // the older entries belong to the branch that it was copied from
		}
		if !copies[ref] && at >= since && strings.HasPrefix(subject, "Branch: renamed "+heads+base+" to ") {
			return strings.TrimPrefix(ref, heads), nil
		}
	}
	return "", nil
}
