package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"crux/internal/config"
)

// rehearsalPrefix starts the name of a Rehearsal's worktree. Like a reviewer's, that holds nobody's work.
// No agent's name in a worktree's starts with an underscore.
const rehearsalPrefix = reviewPrefix + "_doctor."

// Rehearsal is a worktree in which an agent takes a turn for `crux doctor --live`. It is beside the agent's
// own, which a running team may be using, and is on no branch.
type Rehearsal struct {
	// Workdir is the agent's folder in it.
	Workdir string
	w       *worktree
}

// BeginRehearsal checks out the base for an agent, and runs the setup command, which logs to logDir. The
// caller must call End if the Rehearsal is not nil, even after a failure.
func (r *Repo) BeginRehearsal(
	ctx context.Context, agent, workdir, logDir string, isConfined bool, work config.Work,
) (*Rehearsal, *Failure, error) {
	inside, err := r.workdirInCheckout(workdir)
	if err != nil {
		return nil, nil, err
	}
	tip, err := r.baseTip(ctx, work.Base)
	if err != nil {
		return nil, nil, err
	}
	w, err := r.acquire(context.WithoutCancel(ctx), rehearsalPrefix+worktreeName(agent), work.Base) // half of one would stay behind
	if err != nil {
		return nil, nil, err
	}
	w.logDir = logDir
	rehearsal := &Rehearsal{Workdir: filepath.Join(w.git.Dir, inside), w: w}
	failure, err := rehearsal.setUp(ctx, tip, Task{IsConfined: isConfined}, work)
	return rehearsal, failure, err
}

func (h *Rehearsal) setUp(ctx context.Context, commit string, task Task, work config.Work) (failure *Failure, err error) {
	w := h.w
	w.tearDown(ctx, "") // that of a rehearsal which was killed
	if err := w.detach(ctx, commit); err != nil {
		return nil, err
	}
	if err := w.checkOutClean(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(h.Workdir, 0o755), w.copyProjectFiles(ctx, work.Copy), w.confine(task, work)); err != nil {
		return nil, err
	}
	if err := w.beginUse(task, work); err != nil || work.Setup == "" {
		return nil, err
	}
	restoreErr := w.repo.withHooksRestored(ctx, func() { failure, err = w.runSetupCommand(ctx, "", work) })
	return failure, errors.Join(err, restoreErr)
}

// LockGates waits until no exclusive gate runs, and keeps others from starting until unlock.
func (h *Rehearsal) LockGates(ctx context.Context) (unlock func(), err error) {
	return h.w.repo.lock(ctx, gateLock)
}

// End runs the teardown and removes the worktree, even if ctx has ended.
func (h *Rehearsal) End(ctx context.Context) error {
	h.w.release(ctx)
	return h.w.repo.Remove(context.WithoutCancel(ctx), Leftover{Kind: worktreeKind, Name: h.w.git.Dir})
}

// InspectCheckout says what in the user's checkout would hold merges into base up. blocked is about all of
// them, and is "" if nothing does. modified has the files that hold up only the tasks which change them.
func (r *Repo) InspectCheckout(ctx context.Context, base string) (blocked string, modified []string, err error) {
	user := r.git
	user.Dir, err = r.findCheckoutOf(ctx, base, "")
	if err != nil || user.Dir == "" {
		return "", nil, err
	}
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return "", nil, err
	}
	_, err = r.checkCheckout(ctx, user, tip, tip)
	if obstacle, isBlocked := errors.AsType[*BlockedError](err); isBlocked {
		return obstacle.reason, nil, nil
	} else if err != nil {
		return "", nil, err
	}
	dirty, err := user.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
	for _, line := range dirty {
		modified = append(modified, line[3:])
	}
	return "", modified, err
}
