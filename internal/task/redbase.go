package task

import (
	"fmt"
	"slices"
	"time"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A base is red if it fails a gate by itself. A task that fails the same gate spends no attempt on that. Its
// agent is told once, and then the task waits. The oldest waiting task watches the base for all the others.

const (
	// baseTrust is how long a verdict on the base stands.
	baseTrust = 10 * time.Minute
	// The delay before a red base is checked again doubles from the first to the longest.
	firstBaseDelay   = 5 * time.Second
	longestBaseDelay = 30 * time.Minute
	// maxBaseChecks is how many checks in a row, over about two hours, the base may fail before a person is needed.
	maxBaseChecks = 12
)

// redBase is what a job has found out about a failure that the base has too.
type redBase struct {
	worktree.BaseVerdict
	// source and digest are as in store.RedBase.
	source, digest string
	// shouldTell is true if the agent gets a turn to mend the base. mending then counts that turn.
	shouldTell bool
	mending    store.Mending
}

// isLastAttempt reports whether a failure of its own would end a task.
func (b *Board) isLastAttempt(t *store.Task) bool {
	if t.Reverts != "" && t.Agent == "" { // no agent has tried yet
		return !b.canGoToAgent(t)
	}
	return t.Retries >= b.Work.Retries || b.isInterpreter(t.Agent)
}

// handleRedBase handles a failure that the base has too. step and problem are as for sendBack.
func (b *Board) handleRedBase(t *store.Task, red *redBase, step, problem string) {
	p := &t.Progress
	if red.shouldTell {
		p.Mending = red.mending
		b.returnToAgent(t, step, describeRedBase(targetOf(t), red.FailedGate), redBasePrompt(t, red.FailedGate, problem))
		return
	}
	known := &p.RedBase
	*known = store.RedBase{Gate: red.FailedGate, Commit: red.Tip, Digest: red.digest, Source: red.source, Checks: known.Checks}
	if red.HasMoved {
		b.logRemedy(t, types.RemedyRedBase, fmt.Sprintf("it had started from a commit that fails the gate %q, and is checked on %s as it is now",
			known.Gate, t.Base))
		b.leaveRedBase(t)
		return
	}
	b.waitForBase(t)
}

// waitForBase has a task wait for its red base. It is checked again together with those that wait already.
func (b *Board) waitForBase(t *store.Task) {
	known := &t.Progress.RedBase
	text := describeRedBase(targetOf(t), known.Gate)
	if known.Checks == 0 {
		b.logRemedy(t, types.RemedyRedBase, "it waits, as "+text)
	}
	hasWaited := func(other *store.Task) bool { return BaseRef(other) == BaseRef(t) && other.Progress.RedBase.Checks > 0 }
	if !slices.ContainsFunc(b.open, hasWaited) {
		b.logBaseNotice(text + "; the tasks that fail it too wait until " + t.Base + " moves or passes")
	}
	others := b.waitingForBase(BaseRef(t))
	b.move(t, stepRedBase, types.TaskWaiting, "")
	if len(others) == 0 {
		b.scheduleBaseCheck([]*store.Task{t})
		return
	}
	known.Checks = others[0].Progress.RedBase.Checks
	known.NextCheck = others[0].Progress.RedBase.NextCheck
	b.setWait(t, redBaseWait(t))
}

// scheduleBaseCheck counts a check that the base has failed, for the tasks that wait for it.
func (b *Board) scheduleBaseCheck(waiting []*store.Task) {
	first := waiting[0]
	failed := first.Progress.RedBase.Checks
	delay := min(firstBaseDelay<<min(failed, maxBaseChecks), longestBaseDelay)
	for _, t := range waiting {
		t.Progress.RedBase.Checks = failed + 1
		t.Progress.RedBase.NextCheck = b.now().Add(delay)
		b.team.Save(t)
		b.setWait(t, redBaseWait(t))
	}
	if failed == maxBaseChecks {
		b.logBaseNotice(first.WaitsFor.String())
	}
}

func redBaseWait(t *store.Task) *types.WaitsFor {
	known := t.Progress.RedBase
	w := &types.WaitsFor{Cause: types.WaitRedBase, Text: describeRedBase(targetOf(t), known.Gate)}
	if known.Checks > maxBaseChecks {
		w.Text += fmt.Sprintf(", and has done so in %d checks", maxBaseChecks)
		w.Command = "crux doctor --live"
		w.Advice = "mend it, or add a task that does; `" + w.Command + "` shows the failure"
		w.Person = true
	}
	return w
}

func (b *Board) logBaseNotice(text string) {
	b.team.Log(types.Event{Kind: types.EventNotice, Cause: types.CauseTask, Detail: firstLine(text)})
}

// waitingForBase returns the tasks that wait for a red base, oldest first.
func (b *Board) waitingForBase(base string) (waiting []*store.Task) {
	for _, t := range b.open {
		if t.Progress.Step == stepRedBase && BaseRef(t) == base {
			waiting = append(waiting, t)
		}
	}
	return waiting
}

// handleBaseWatched lets the tasks go on whose base has changed, or passes their gate now.
func (b *Board) handleBaseWatched(watcher *store.Task, r Result) {
	var still []*store.Task
	for _, t := range b.waitingForBase(BaseRef(watcher)) {
		known := t.Progress.RedBase
		hasChanged := known.Commit != r.base.Tip || known.Digest != worktree.SettingsDigest(b.Work)
		if hasChanged || r.wasBaseChecked && r.base.FailedGate != known.Gate {
			b.leaveRedBase(t)
			continue
		}
		b.setWait(t, redBaseWait(t)) // it may have waited for a missing base meanwhile
		still = append(still, t)
	}
	if len(still) == 0 {
		return
	}
	if r.wasBaseChecked {
		b.scheduleBaseCheck(still)
	}
	delay := checkoutRetryDelay
	if watcher.ByPR { // each look is a fetch
		delay = b.Work.Forge.Poll
	}
	still[0].Progress.WaitUntil = b.now().Add(delay)
}

// leaveRedBase has a task's work checked on top of the base as it is now.
func (b *Board) leaveRedBase(t *store.Task) {
	if t.Progress.RedBase.Source == "" {
		b.queueMerge(t)
	} else {
		b.move(t, stepRechecking, types.TaskChecking, "it is checked on top of "+t.Base+" as it is now")
	}
}

func (b *Board) handleRechecked(t *store.Task, r Result, mask func(string) string) {
	b.recordGateRuns(t, r.check.GateResult, mask)
	if !r.check.hasPassed {
		b.handleFailedCheck(t, r.check, stepQueued, mask)
		return
	}
	b.recordPassedCheck(t, r)
	b.handlePassed(t)
}

func describeRedBase(base, gate string) string {
	return fmt.Sprintf("%s fails the gate %q by itself", base, gate)
}

func redBasePrompt(t *store.Task, gate, problem string) string {
	return fmt.Sprintf("crux adds: %s, without your work. If mending that is part of your task, do so. If not, leave it alone "+
		"and report done: the task then waits until %s passes. With your work, %s", describeRedBase(targetOf(t), gate), t.Base, problem)
}
