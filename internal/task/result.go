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

func (b *Board) handleChecked(t *store.Task, r Result, mask func(string) string) {
	p := &t.Progress
	p.LastPrompt = "" // only now is the work that it asked for safe
	p.StartCommit = r.committed.Start
	blocking := blockingPaths(r.committed.LeftOut)
	prompt := r.job.pendingCommitPrompt(r.committed)
	for _, moved := range r.committed.MovedFiles {
		b.reportMovedFiles(t, moved)
	}
	t.LeftOut = append([]types.LeftOut{}, p.LeftBehind...)
	for _, left := range r.committed.LeftOut {
		t.LeftOut = append(t.LeftOut, left.LeftOut)
	}
	if len(r.committed.OnBase) > 0 {
		b.logNotice(t, "task "+t.ID+": "+describeCommitsOnBase(t, r.committed.OnBase))
	}
	if r.check != nil {
		b.recordGateRuns(t, r.check.GateResult, mask)
	}
	switch {
	case p.ReportedStatus == reportNeedsInput:
		b.askPerson(t, t.Agent+" asks: "+t.Summary, "`"+taskCommand("retry", t)+" ANSWER` sends it your answer", "")
	case p.ReportedStatus != reportDone:
		b.askPerson(t, t.Agent+" has stopped without reporting it done", mergeOrRetryAdvice(t), quote("It said", t.Summary))
	case blocking != nil:
		b.sendBack(t, stepPrompting, describeSubmoduleWork(blocking))
	case prompt != "":
		p.LeftOutTurns++
		p.NextPrompt = prompt
		b.move(t, stepPrompting, types.TaskWorking, "its agent is told what its commit leaves out")
	case r.check.IsEmpty && len(r.committed.OnBase) > 0:
		b.askPerson(t, describeCommitsOnBase(t, r.committed.OnBase), "", "")
	case !r.check.hasPassed:
		b.handleFailedCheck(t, r.check, stepPrompting, mask)
	default:
		b.recordPassedCheck(t, r)
		b.handlePassed(t)
	}
}

// recordPassedCheck stores the change that has passed the gates.
func (b *Board) recordPassedCheck(t *store.Task, r Result) {
	p := &t.Progress
	p.ShownTree = ""
	p.StartCommit = cmp.Or(r.check.branchStart, r.check.Start)
	p.HeadParent = ""
	if r.check.Start != p.StartCommit {
		p.HeadParent = r.check.Start
	}
	p.RedBase = store.RedBase{}
	p.HeadCommit = r.check.Head
	p.SourceCommit = r.check.source
	p.SettingsDigest = worktree.SettingsDigest(r.job.work)
	recordProof(t, r)
	recordOutOfScope(t, r.check.outOfScope)
	b.recordOldTests(t, r.check.oldTests)
}

// handleFailedCheck asks a person, or sends the problem back to the agent by way of step.
func (b *Board) handleFailedCheck(t *store.Task, c *checkResult, step string, mask func(string) string) {
	p := &t.Progress
	p.ShownTree = ""
	if c.IsEmpty {
		setOldTests(t, nil)
	}
	switch {
	case c.differsFromShown:
		p.IsMergeRequested = false
		advice := "see `" + taskCommand("diff", t) + "` again; " + mergeOrRetryAdvice(t)
		b.askPerson(t, "it has changed since its diff was shown", advice, "")
	case len(c.conflicts) > 0:
		b.sendBack(t, step, "a conflict is left. "+resolveInstruction(c.conflicts)+markerSizeHint)
	case len(c.absoluteLinks) > 0:
		links := strings.Join(c.absoluteLinks, ", ")
		b.sendBack(t, step, "the link "+links+" has an absolute path that no other clone has. Make it relative")
	case len(c.unwanted) > 0:
		files := strings.Join(c.unwanted, ", ")
		b.sendBack(t, step, "its commit has "+files+", which crux will leave out. Check that the task does without")
	case c.IsEmpty && len(t.Parts) > 0:
		p.HeadCommit = ""
		b.finishOwnWork(t)
	case c.IsEmpty:
		p.HeadCommit = ""
		advice := "`" + taskCommand("retry", t) + " TEXT` sends it more instructions, and `" + taskCommand("done", t) + "` closes it"
		b.askPerson(t, t.Agent+" has changed nothing"+exceptLeftOut(t.LeftOut), advice, quote("It said", t.Summary))
	case len(c.baseConflicts) > 0:
		b.sendBack(t, step, describeBaseConflict(t, c.baseConflicts))
	case c.redBase != nil:
		b.handleRedBase(t, c.redBase, step, describeGateFailure(t, *c.Failure, mask))
	case c.Failure.Gate == worktree.CommitMsg:
		p.CommitMessage = ""
		p.RejectedCommit = c.source
		b.sendBack(t, step, describeGateFailure(t, *c.Failure, mask)+commitMessageHint)
	case c.branchStart != "":
		b.sendBack(t, step, describeMergedFailure(t, *c.Failure, mask))
	default:
		b.sendBack(t, step, describeGateFailure(t, *c.Failure, mask))
	}
}

// sendBack gives a problem to the task's agent, or fails the task if it has no retries left. step is
// stepQueued for a problem that the merge found, since the base must first be merged into the worktree.
func (b *Board) sendBack(t *store.Task, step, problem string) {
	t.Progress.RedBase = store.RedBase{}
	if b.isLastAttempt(t) {
		withdrawChange(t, step)
		b.fail(t, problem)
		return
	}
	t.Retries++
	b.returnToAgent(t, step, firstLine(problem), "crux adds: this cannot be merged yet, as "+problem)
}

// returnToAgent gives a task's agent another turn, by way of step.
func (b *Board) returnToAgent(t *store.Task, step, detail, prompt string) {
	withdrawChange(t, step)
	t.Progress.NextPrompt = prompt
	b.move(t, step, types.TaskWorking, detail)
}

// withdrawChange forgets that a task has passed. step is as for sendBack.
func withdrawChange(t *store.Task, step string) {
	p := &t.Progress
	p.NeedsBaseMerge = step == stepQueued
	p.IsMergeRequested = false // a person's merge request was for the work as it was
	p.HeadCommit = ""
}

// blockingPaths returns the left-out paths that keep a task from being merged.
func blockingPaths(all []worktree.LeftOut) (paths []string) {
	for _, left := range all {
		if left.BlocksMerge {
			paths = append(paths, left.Path)
		}
	}
	return paths
}
