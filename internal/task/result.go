package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/internal/task/forge"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Apply moves a task on with the result of its job, unless the task has changed step meanwhile. mask removes
// secrets from a command's output.
func (b *Board) Apply(r Result, mask func(string) string) {
	t := b.byID[r.job.task.ID]
	step := r.job.task.Progress.Step
	for _, notice := range r.notices {
		b.logNotice(t, notice)
	}
	if r.job.isLook {
		b.handleLook(t, r, mask)
		return
	}
	isStale := t.Progress.StepCount != r.job.task.Progress.StepCount
	if r.stat != nil && !isStale {
		b.logChange(t, r.stat)
	}
	switch {
	case r.isInterim:
		if !isStale {
			b.handleInterim(t, r.waitsFor)
		}
	case step == stepLanding && r.err == nil && t.Commit == "": // the base has moved, even if the task was cancelled meanwhile
		b.handleLanded(t, r.job.task.Progress)
	case isStale || errors.Is(r.err, context.Canceled): // the result is dropped
	case r.err != nil && t.Merging && !isLandingStep(step) && r.job.task.Progress.Candidate.Ahead != "":
		b.failCandidate(t, "") // the candidate ahead may be the cause
	case r.err != nil:
		b.handleJobError(t, r.err, mask)
	case step == stepCollecting:
		b.handleCollected(t, r.committed)
	case step == stepPreparing && t.Branch == "":
		t.Branch = r.branch
		t.Progress.NeedsBranch = true
		b.move(t, stepPreparing, types.TaskWorking, settingUpText)
	case step == stepPreparing:
		t.Progress.WasWorkDeleted = t.Progress.WasWorkDeleted || r.wasWorkDeleted
		t.Progress.PRTemplate = r.template
		recordSync(t, r.remote)
		b.handlePrepared(t, r.prepared)
	case step == stepListingWork:
		b.handleWorkListed(t, r)
	case step == stepRunningGates:
		b.handleChecked(t, r, mask)
	case step == stepReverting:
		b.handleReverted(t, r, mask)
	case step == stepPreparingReview:
		b.askReview(t, r.dir, r.diff)
	case step == stepRedBase:
		b.handleBaseWatched(t, r)
	case step == stepRechecking:
		b.handleRechecked(t, r, mask)
	case step == stepTryingMerge:
		b.handleCandidateBuilt(t, r, mask)
	case step == stepGatingMerge:
		b.handleCandidateGated(t, r, mask)
	case step == stepUpdating:
		b.handleUpdated(t, r, mask)
	case step == stepPushing:
		b.handlePushed(t, *r.remote)
	case step == stepOpening:
		b.handleOpened(t, r.pull)
	case step == stepAwaitingParts:
		b.handleWholeChecked(t, r, mask)
	case step == stepSigning:
		t.Progress.MergeCommit = r.candidate.Commit
		b.move(t, stepLanding, types.TaskPassed, mergeQueueText)
	}
}

func (b *Board) handleInterim(t *store.Task, w *types.WaitsFor) {
	if w != nil && t.Progress.Step == stepCollecting && !b.hasLeftAwayNode(t) {
		b.waitForPerson(t, notCollectedWait(t, w.Cause, w.Text))
	} else {
		b.setWait(t, w)
	}
}

// handleJobError waits, retries or fails a task after its job's error.
func (b *Board) handleJobError(t *store.Task, err error, mask func(string) string) {
	text := mask(err.Error())
	lacking, isLacking := errors.AsType[lackingWorkError](err)
	forgeFailure, isForge := errors.AsType[*forge.Error](err)
	_, isBlocked := errors.AsType[*worktree.BlockedError](err)
	_, isNotSigned := errors.AsType[worktree.SignError](err)
	_, isRefused := errors.AsType[worktree.RefusedError](err)
	gone, isGone := errors.AsType[*worktree.MissingBaseError](err)
	switch {
	case errors.Is(err, worktree.ErrMoved):
		b.handleBaseMoved(t)
	case errors.Is(err, errParentBehind):
		b.updateStack(t)
	case isLacking:
		b.askForNeededWork(t, lacking)
	case isForge:
		b.waitForForge(t, forgeFailure, mask)
	case isGone && gone.RenamedTo != "":
		b.RenameBase(gone.Base, gone.RenamedTo)
	case isGone:
		b.retryStepLater(t, types.WaitsFor{Cause: types.WaitBase, Text: "it waits, as " + text}, checkoutRetryDelay)
	case isBlocked:
		b.retryStepLater(t, types.WaitsFor{Cause: types.WaitCheckout, Text: "the merge waits: " + text}, checkoutRetryDelay)
	case isNotSigned:
		merge := taskCommand("merge", t)
		b.retryStepLater(t, types.WaitsFor{
			Cause: types.WaitSigning, Text: "the merge waits, as its commit cannot be signed: " + text + "\nUnlock your key",
			Command: merge, Advice: "`" + merge + "` tries again at once",
		}, slowRetryDelay)
	case t.Progress.Step == stepCollecting:
		b.retryStepLater(t, notCollectedWait(t, types.WaitQuestion, "it waits: "+text), slowRetryDelay)
	case isRefused && t.Progress.Step == stepRunningGates:
		b.sendBack(t, stepPrompting, "git refuses the files in your folder:\n"+text)
	default:
		b.fail(t, text)
	}
}

// RenameBase updates the board and its tasks after a base branch was renamed.
func (b *Board) RenameBase(from, to string) {
	if b.Work.Base == from {
		b.Work.Base = to
	}
	for _, t := range b.tasks {
		if t.Base == from {
			t.Base = to
			b.setDetail(t, t.Detail)
		}
	}
	detail := "the base branch " + from + " was renamed to " + to + ", and the tasks follow it"
	b.team.Log(types.Event{Kind: types.EventNotice, Cause: types.CauseOther, Detail: detail})
}

// notCollectedWait is the wait of a task whose work cannot be fetched from its old worktree.
func notCollectedWait(t *store.Task, cause types.WaitCause, reason string) types.WaitsFor {
	retry := taskCommand("retry", t)
	text := reason + "; some of its work may be in the worktree that " + t.Agent + " had"
	return types.WaitsFor{Cause: cause, Text: text, Command: retry, Advice: "`" + retry + "` continues without that work"}
}

func (b *Board) handleCollected(t *store.Task, committed worktree.CommitResult) {
	if paths := blockingPaths(committed.LeftOut); paths != nil {
		reason := "it waits, as work inside " + strings.Join(paths, ", ") + " cannot be moved"
		b.retryStepLater(t, notCollectedWait(t, types.WaitQuestion, reason), slowRetryDelay)
		return
	}
	t.Progress.StartCommit = cmp.Or(committed.Start, t.Progress.StartCommit)
	for _, left := range committed.LeftOut {
		if left.ShouldTellAgent {
			reason := left.Reason + ", in the worktree that " + t.Agent + " had"
			t.Progress.LeftBehind = append(t.Progress.LeftBehind, types.LeftOut{Path: left.Path, Reason: reason})
		}
	}
	t.Progress.IsWorkCollected = true
	b.move(t, stepQueued, types.TaskWaiting, "")
}

func (b *Board) handlePrepared(t *store.Task, prepared worktree.BeginResult) {
	p := &t.Progress
	p.StartCommit = prepared.Start
	for _, moved := range prepared.MovedFiles {
		b.reportMovedFiles(t, moved)
	}
	if len(prepared.Conflicts) > 0 {
		p.ConflictFiles = prepared.Conflicts
		p.NextPrompt = strings.TrimSpace(p.NextPrompt + "\n" + describeConflicts(prepared))
	} else if p.NeedsBaseMerge && p.NextPrompt != "" && !b.isInterpreter(t.Agent) {
		p.NextPrompt += "\ncrux has merged " + targetOf(t) + " into your branch."
	}
	if p.NeedsBaseMerge {
		p.ShownTree = "" // its files now have the base's changes too
	}
	p.NeedsBranch = false
	p.NeedsBaseMerge = false
	switch {
	case len(prepared.Conflicts) > 0 && b.isInterpreter(t.Agent):
		p.NextPrompt = ""
		reason := "its branch conflicts with " + t.Base + ". " + strings.TrimSuffix(describeConflicts(prepared), ".")
		b.askPerson(t, reason, mergeOrRetryAdvice(t), "")
	case p.IsMergeRequested && p.NextPrompt == "": // a person asked for the merge, so the agent needs no turn
		p.ReportedStatus = reportDone
		b.move(t, stepRunningGates, types.TaskChecking, "")
	default:
		b.move(t, stepPrompting, types.TaskWorking, "")
	}
}

// reportMovedFiles logs that files were moved out of t's worktree, and records them as left out of the task
// that they belong to.
func (b *Board) reportMovedFiles(t *store.Task, moved worktree.MovedFiles) {
	b.logNotice(t, fmt.Sprintf("the files in %s's worktree are now in %s: %s", t.Agent, moved.Dir, moved.Cause))
	for _, owner := range b.tasks {
		if owner.Branch == moved.Branch && moved.Branch != "" {
			left := types.LeftOut{Path: moved.Dir + "/", Reason: "files that git could not take"}
			owner.Progress.LeftBehind = append(owner.Progress.LeftBehind, left)
			owner.LeftOut = append(slices.Clone(owner.LeftOut), left)
			b.setDetail(owner, owner.Detail)
		}
	}
}
