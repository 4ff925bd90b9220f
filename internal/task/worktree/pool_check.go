package worktree

import (
	"context"

	"crux/internal/config"
)

// Checked is what became of a change in the pool.
type Checked struct {
	// Change is one commit, as the hooks have left it. Unless there is a Failure, it has passed.
	Change
	Failure *Failure
	// Empty says that the hooks have taken all of the change back.
	Empty bool
}

func (c Checked) isPassing() bool { return c.Failure == nil && !c.Empty }

// Check makes one commit of a task's change, and runs the set-up, the repository's hooks
// and the gates on that.
func (r *Repo) Check(
	ctx context.Context, task Task, change Change, message string, trailers []string, work config.Work,
) (Checked, error) {
	message, err := r.git.AddTrailers(ctx, message, trailers)
	if err != nil {
		return Checked{}, err
	}
	checked := Checked{Change: change}
	if checked.Head, err = r.git.CommitTree(ctx, change.Head+"^{tree}", message, change.Start); err != nil {
		return checked, err
	}
	if len(work.Gates) > 0 || work.Hooks && r.findHooks(ctx).mayHaveHooks() {
		checked, err = r.checkInPool(ctx, task, checked.Change, work)
		if err != nil || !checked.isPassing() {
			return checked, err
		}
	}
	// The commit is on no branch, and git would drop it in time.
	return checked, r.setRef(ctx, checkedRefs+task.Branch, checked.Head)
}

func (r *Repo) checkInPool(ctx context.Context, task Task, change Change, work config.Work) (checked Checked, err error) {
	w, err := r.acquireFromPool(ctx, work.Base)
	if err != nil {
		return checked, err
	}
	defer w.unlock()
	checked.Change = change
	checked.Failure, err = w.setUp(ctx, task, change.Head, work)
	if err != nil || checked.Failure != nil {
		return checked, err
	}
	if work.Hooks {
		checked, err = w.runHooks(ctx, task, change, work)
		if err != nil || !checked.isPassing() {
			return checked, err
		}
	}
	checked.Failure, err = w.runGates(ctx, task, work)
	return checked, err
}

// Gate runs the set-up and the gates on a commit. It returns nil if all pass.
func (r *Repo) Gate(ctx context.Context, task Task, commit string, work config.Work) (*Failure, error) {
	if len(work.Gates) == 0 {
		return nil, ctx.Err()
	}
	w, err := r.acquireFromPool(ctx, work.Base)
	if err != nil {
		return nil, err
	}
	defer w.unlock()
	if failure, err := w.setUp(ctx, task, commit, work); err != nil || failure != nil {
		return failure, err
	}
	return w.runGates(ctx, task, work)
}

// CheckBase is Gate for the base, with nothing installed yet, and with the pre-commit hook
// on an empty commit. It keeps the logs in a folder.
func (r *Repo) CheckBase(ctx context.Context, logs string, work config.Work) (*Failure, error) {
	tip, err := r.baseTip(ctx, work.Base)
	if err != nil {
		return nil, err
	}
	w, err := r.acquireFromPool(ctx, work.Base)
	if err != nil {
		return nil, err
	}
	defer w.unlock()
	w.logDir = logs
	w.Installed = installation{}
	task := Task{Branch: "crux-doctor"}
	if failure, err := w.setUp(ctx, task, tip, work); err != nil || failure != nil {
		return failure, err
	}
	if work.Hooks {
		if failure, err := w.runEmptyPreCommit(ctx, tip, work.Base); err != nil || failure != nil {
			return failure, err
		}
	}
	return w.runGates(ctx, task, work)
}

func (w *worktree) runGates(ctx context.Context, task Task, work config.Work) (*Failure, error) {
	for _, gate := range work.Gates {
		if failure, err := w.runGate(ctx, task.ID, gate); failure != nil || err != nil {
			return failure, err
		}
	}
	return nil, nil
}
