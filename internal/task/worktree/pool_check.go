package worktree

import (
	"context"

	"crux/internal/config"
)

// CheckResult is the result of Check.
type CheckResult struct {
	// Change is a single commit, including what the hooks changed. It has passed unless Failure or
	// IsEmpty is set.
	Change
	GateResult
	// IsEmpty is true if the hooks have undone the whole change.
	IsEmpty bool
	// Hooks names the repository's hooks that have passed.
	Hooks []string
}

func (c CheckResult) isPassing() bool { return c.Failure == nil && !c.IsEmpty }

// Check squashes a task's change into one commit, and runs the setup command, the repository's
// hooks and the gates on it.
func (r *Repo) Check(
	ctx context.Context, task Task, change Change, message string, trailers []string, work config.Work,
) (CheckResult, error) {
	message, err := r.git.AddTrailers(ctx, message, trailers)
	if err != nil {
		return CheckResult{}, err
	}
	result := CheckResult{Change: change}
	if result.Head, err = r.git.CommitTree(ctx, change.Head+"^{tree}", message, change.Start); err != nil {
		return result, err
	}
	if work.Hooks && r.findHooks(ctx).mayHaveHooks() {
		result, err = r.checkWithHooks(ctx, task, result.Change, work)
	} else {
		result.GateResult, err = r.RunGates(ctx, task, result.Head, work)
	}
	if err != nil || !result.isPassing() {
		return result, err
	}
	// The commit is on no branch, so without a ref git would prune it.
	return result, r.setRef(ctx, checkedRefs+task.Branch, result.Head)
}

func (r *Repo) checkWithHooks(ctx context.Context, task Task, change Change, work config.Work) (result CheckResult, err error) {
	known, err := r.currentVerdicts(task, work)
	if err != nil {
		return result, err
	}
	w, err := r.acquireFromPool(ctx, work.Base)
	if err != nil {
		return result, err
	}
	defer w.release(ctx)
	result.Change = change
	result.Failure, err = w.setUp(ctx, task, change.Head, work)
	if err != nil || result.Failure != nil {
		return result, err
	}
	result, err = w.runHooks(ctx, task, change, work)
	if err != nil || !result.isPassing() {
		return result, err
	}
	result.GateResult, err = known.unlessPassed(ctx, result.Head, func() (GateResult, error) {
		return w.runGates(ctx, task, result.Head, work)
	})
	return result, err
}

// RunGates runs the setup command and the gates on a commit, unless its tree has passed before.
func (r *Repo) RunGates(ctx context.Context, task Task, commit string, work config.Work) (GateResult, error) {
	if len(work.Gates) == 0 {
		return GateResult{}, ctx.Err()
	}
	known, err := r.currentVerdicts(task, work)
	if err != nil {
		return GateResult{}, err
	}
	return known.unlessPassed(ctx, commit, func() (GateResult, error) { return r.runGatesInPool(ctx, task, commit, work) })
}

func (r *Repo) runGatesInPool(ctx context.Context, task Task, commit string, work config.Work) (GateResult, error) {
	w, err := r.acquireFromPool(ctx, work.Base)
	if err != nil {
		return GateResult{}, err
	}
	defer w.release(ctx)
	if failure, err := w.setUp(ctx, task, commit, work); err != nil || failure != nil {
		return GateResult{Failure: failure}, err
	}
	return w.runGates(ctx, task, commit, work)
}

// CheckBase runs the setup command, the pre-commit hook and the gates on the base, with no
// dependencies kept from earlier uses. It writes their logs to logDir.
func (r *Repo) CheckBase(ctx context.Context, logDir string, isConfined bool, work config.Work) (GateResult, error) {
	tip, err := r.baseTip(ctx, work.Base)
	if err != nil {
		return GateResult{}, err
	}
	w, err := r.acquireFromPool(ctx, work.Base)
	if err != nil {
		return GateResult{}, err
	}
	defer w.release(ctx)
	w.logDir = logDir
	w.Installed = installation{}
	task := Task{Branch: "crux-doctor", IsConfined: isConfined}
	if failure, err := w.setUp(ctx, task, tip, work); err != nil || failure != nil {
		return GateResult{Failure: failure}, err
	}
	if work.Hooks {
		if failure, err := w.runEmptyPreCommit(ctx, tip, work.Base); err != nil || failure != nil {
			return GateResult{Failure: failure}, err
		}
	}
	return w.runGates(ctx, task, tip, work)
}
