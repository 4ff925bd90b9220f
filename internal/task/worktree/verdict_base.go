package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"crux/internal/config"
)

// baseTaskID stands for a task's id while the gates run on the base, since all tasks share that run.
const baseTaskID = "crux-base"

// Trust says for how long an earlier verdict on the base stands. With no commit, a base can turn red or green
// at any time, as when a service goes down.
type Trust struct{ Pass, Failure time.Duration }

// BaseVerdict is how a commit of the base fares by itself.
type BaseVerdict struct {
	// FailedGate is the first gate that it fails, which may be SetupName. It is "" if the commit passes.
	FailedGate string
	// Tip is the base's newest commit. HasMoved is true if that has other files than the commit.
	Tip      string
	HasMoved bool
}

// JudgeBase runs the setup command and the gates on a commit of the base, unless it has a verdict that
// can be trusted. Callers that ask at the same time share one run.
func (r *Repo) JudgeBase(ctx context.Context, commit string, isConfined bool, trust Trust, work config.Work) (BaseVerdict, error) {
	askedAt := time.Now()
	task := Task{ID: baseTaskID, Branch: work.Base, IsConfined: isConfined}
	all, err := r.currentVerdicts(task, work)
	if err != nil {
		return BaseVerdict{}, err
	}
	ids, err := r.git.Output(ctx, "rev-parse", commit, commit+"^{tree}")
	if err != nil {
		return BaseVerdict{}, err
	}
	commit, tree, _ := strings.Cut(ids, "\n")
	known := all.ofTree(tree)
	if err := os.MkdirAll(filepath.Dir(known.path), 0o700); err != nil {
		return BaseVerdict{}, err
	}
	unlock, err := r.lock(ctx, known.name)
	if err != nil {
		return BaseVerdict{}, err
	}
	defer unlock()
	result := BaseVerdict{FailedGate: known.failedGate()}
	isTrusted := known.hasPassed() && known.isNewerThan(askedAt.Add(-trust.Pass)) ||
		result.FailedGate != "" && known.isNewerThan(askedAt.Add(-trust.Failure))
	if !isTrusted {
		gates, err := r.runGatesInPool(ctx, task, commit, work)
		if err != nil {
			return BaseVerdict{}, err
		}
		known.record(gates.Failure)
		result.FailedGate = ""
		if gates.Failure != nil {
			result.FailedGate = gates.Failure.Gate
		}
	}
	if result.Tip, err = r.baseTip(ctx, work.Base); err != nil {
		return BaseVerdict{}, err
	}
	tipTree, err := r.git.Resolve(ctx, result.Tip+"^{tree}")
	result.HasMoved = tipTree != tree
	return result, err
}

// BaseTip returns the base's newest commit. The error may be a *MissingBaseError.
func (r *Repo) BaseTip(ctx context.Context, base string) (string, error) { return r.baseTip(ctx, base) }
