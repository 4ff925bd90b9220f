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

// BaseGone is the error for a base branch that does not exist.
type BaseGone struct {
	Base string
	// RenamedTo is its name now, or "" if git knows of none.
	RenamedTo string
}

func (e *BaseGone) Error() string {
	if e.RenamedTo != "" {
		return fmt.Sprintf("the base branch %q was renamed to %q; write that name as worktrees.base, "+
			"or undo it with `git branch -m %s %s`",
			e.Base, e.RenamedTo, types.ShellWord(e.RenamedTo), types.ShellWord(e.Base))
	}
	return fmt.Sprintf("the base branch %q does not exist; make it with `git branch %s COMMIT`, or name another as worktrees.base",
		e.Base, types.ShellWord(e.Base))
}

// Renamed returns the error for a base that has another name now, or nil for any other error.
func Renamed(err error) *BaseGone {
	if gone, ok := errors.AsType[*BaseGone](err); ok && gone.RenamedTo != "" {
		return gone
	}
	return nil
}

// CurrentBase is Base, but gives the new name of one that was renamed.
func (r *Repo) CurrentBase(ctx context.Context, base string) (string, error) {
	name, err := r.Base(ctx, base)
	if gone := Renamed(err); gone != nil {
		return gone.RenamedTo, nil
	}
	return name, err
}

// Base returns the configured branch, or without one the branch that is checked out.
// Its error may be a *BaseGone.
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

// baseTip returns the base's newest commit. Its error may be a *BaseGone.
func (r *Repo) baseTip(ctx context.Context, base string) (string, error) {
	tip, err := r.lookUpBase(ctx, base)
	if err != nil || tip != "" {
		return tip, err
	}
	renamed, err := r.renamedTo(ctx, base)
	if err != nil {
		return "", err
	}
	return "", &BaseGone{Base: base, RenamedTo: renamed}
}

// lookUpBase returns a base's newest commit, or "". It notes when the branch was last there.
func (r *Repo) lookUpBase(ctx context.Context, base string) (string, error) {
	now := time.Now().Unix()
	// rev-parse would also take main~1 for a branch. A pattern also finds main/x.
	out, err := r.git.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname)", heads+base)
	tip, ref, _ := strings.Cut(out, " ")
	if err != nil || ref != heads+base {
		return "", err
	}
	_ = os.WriteFile(r.lastSeenFile(base), fmt.Appendln(nil, now), 0o600) // a project that has never run has no state folder
	return tip, nil
}

func (r *Repo) lastSeenFile(base string) string { return r.project.State("base-" + project.Key(base)) }

// renamedTo returns the branch that was last called base, or "". A branch takes its
// reflog along, and git notes each rename there.
func (r *Repo) renamedTo(ctx context.Context, base string) (string, error) {
	out, err := r.git.Output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gD %gs",
		"--basic-regexp", "--grep-reflog=^Branch: ", "--glob="+heads+"*")
	if err != nil {
		return "", err
	}
	// A rename from before then was that of an earlier branch of the same name.
	since, _ := strconv.ParseInt(readText(r.lastSeenFile(base)), 10, 64)
	copies := map[string]bool{}
	for line := range strings.SplitSeq(out, "\n") { // newest first, as "refs/heads/NAME@{TIME} SUBJECT"
		ref, rest, _ := strings.Cut(line, "@{")
		stamp, subject, _ := strings.Cut(rest, "} ")
		at, _ := strconv.ParseInt(stamp, 10, 64)
		if strings.HasPrefix(subject, "Branch: copied ") {
			copies[ref] = true // the older entries are those of its original
		}
		if !copies[ref] && at >= since && strings.HasPrefix(subject, "Branch: renamed "+heads+base+" to ") {
			return strings.TrimPrefix(ref, heads), nil
		}
	}
	return "", nil
}
