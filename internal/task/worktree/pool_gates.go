package worktree

import (
	"context"

	"crux/internal/config"
)

// GateResult is how a commit fared in the setup command, the hooks and the gates.
type GateResult struct {
	// Failure is nil if the commit has passed.
	Failure *Failure
	// Retries has each failed run after which its gate was run again, in order.
	Retries []Retry
}

// Retry is a failed run of a gate that was then run again.
type Retry struct {
	Failure
	// IsFlaky is true if the gate then passed.
	IsFlaky bool
}

// runGates runs the gates in a worktree that is set up with commit. After a failure, while the gate has
// retries left, it starts over from an empty folder and the first gate: a gate may need what an earlier
// one has built, and must not pass through what a failed run has left behind.
func (w *worktree) runGates(ctx context.Context, task Task, commit string, work config.Work) (result GateResult, err error) {
	retriesOf := make([][]int, len(work.Gates)) // for each gate, indexes into result.Retries
	for next := 0; next < len(work.Gates); {
		gate := work.Gates[next]
		result.Failure, err = w.runGateInTurn(ctx, task.ID, gate)
		if err != nil {
			return result, err
		}
		if result.Failure != nil && w.isExcused != nil && w.isExcused(*result.Failure) {
			result.Failure = nil
		}
		if result.Failure == nil {
			for _, at := range retriesOf[next] {
				result.Retries[at].IsFlaky = true
			}
			next++
			continue
		}
		if result.Failure.IsTimeout || len(retriesOf[next]) >= gate.Retries {
			return result, nil
		}
		w.Installed = installation{} // the failed run may have written among the dependencies too
		setupFailure, err := w.setUp(ctx, task, commit, work)
		if err != nil || setupFailure != nil {
			return result, err
		}
		retriesOf[next] = append(retriesOf[next], len(result.Retries))
		result.Retries = append(result.Retries, Retry{Failure: *result.Failure})
		next = 0
	}
	return result, nil
}

// runGateInTurn runs a gate. An exclusive one first waits for its turn, which its timeout does not count.
func (w *worktree) runGateInTurn(ctx context.Context, task string, gate config.Gate) (*Failure, error) {
	if gate.IsExclusive {
		unlock, err := w.repo.lock(ctx, gateLock)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	return w.runGate(ctx, task, gate)
}
