package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// This file says what each job's result leads to.

// Apply takes a job's result, unless its task has moved on. mask takes secrets out
// of what a command has printed.
func (b *Board) Apply(r Result, mask func(string) string) {
	t := b.byID[r.job.task.ID]
	step := r.job.task.Progress.Step
	for _, notice := range r.notices {
		b.logNotice(t, notice)
	}
	switch {
	case r.isInterim && t.Progress.Steps == r.job.task.Progress.Steps:
		b.handleInterim(t, r.waitsFor)
	case r.isInterim:
	case step == stepLanding && r.err == nil && t.Status != types.TaskMerged: // even if it was cancelled meanwhile
		t.Commit = r.job.task.Progress.Landing
		b.move(t, "", types.TaskMerged, "")
	case t.Progress.Steps != r.job.task.Progress.Steps || errors.Is(r.err, context.Canceled):
	case r.err != nil:
		b.handleJobError(t, r.err, mask(r.err.Error()))
	case step == stepCollecting:
		b.handleCollected(t, r.committed)
	case step == stepPreparing && t.Branch == "":
		t.Branch = r.branch
		t.Progress.Fresh = true
		b.move(t, stepPreparing, types.TaskWorking, settingUpText)
	case step == stepPreparing:
		t.Progress.Anew = t.Progress.Anew || r.wasWorkDeleted
		b.handlePrepared(t, r.prepared)
	case step == stepChecking:
		b.handleChecked(t, r, mask)
	case step == stepCheckingOut:
		b.askReview(t, r.dir, r.diff)
	case step == stepTryingMerge:
		b.handleMergeTried(t, r, mask)
	case step == stepSigning:
		t.Progress.Landing = r.candidate.Commit
		b.move(t, stepLanding, types.TaskPassed, mergeQueueText)
	}
}

func (b *Board) handleInterim(t *store.Task, w *types.WaitsFor) {
	if w != nil && t.Progress.Step == stepCollecting {
		b.waitForPerson(t, notCollectedWait(t, w.Cause, w.Text))
	} else {
		b.setWait(t, w)
	}
}

// handleJobError takes a job's error, whose text has no secrets.
func (b *Board) handleJobError(t *store.Task, err error, text string) {
	_, inTheWay := errors.AsType[*worktree.InTheWay](err)
	_, notSigned := errors.AsType[worktree.NotSigned](err)
	_, refused := errors.AsType[worktree.Refused](err)
	gone, isGone := errors.AsType[*worktree.BaseGone](err)
	switch {
	case errors.Is(err, worktree.ErrMoved):
		b.queueMerge(t)
	case isGone && gone.RenamedTo != "":
		b.RenameBase(gone.Base, gone.RenamedTo)
	case isGone:
		b.retryStepLater(t, types.WaitsFor{Cause: types.WaitBase, Text: "it waits, as " + text}, checkoutRetryDelay)
	case inTheWay:
		b.retryStepLater(t, types.WaitsFor{Cause: types.WaitCheckout, Text: "the merge waits: " + text}, checkoutRetryDelay)
	case notSigned:
		merge := taskCommand("merge", t)
		b.retryStepLater(t, types.WaitsFor{
			Cause: types.WaitSigning, Text: "the merge waits, as its commit cannot be signed: " + text + "\nUnlock your key.",
			Command: merge, Advice: "`" + merge + "` tries again at once",
		}, slowRetryDelay)
	case t.Progress.Step == stepCollecting:
		b.retryStepLater(t, notCollectedWait(t, types.WaitQuestion, "it waits: "+text), slowRetryDelay)
	case refused && t.Progress.Step == stepChecking:
		b.sendBack(t, stepPrompting, "git refuses the files in your folder:\n"+text)
	default:
		b.fail(t, text)
	}
}

// RenameBase follows a base branch to its new name.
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
	b.team.Log(types.Event{Kind: types.EventNotice, Cause: types.CauseOther, Detail: "the base branch " + from + " was renamed to " + to + ", and the tasks follow it"})
}

func notCollectedWait(t *store.Task, cause types.WaitCause, why string) types.WaitsFor {
	retry := taskCommand("retry", t)
	text := why + "; some of its work may be in the worktree that " + t.Agent + " had"
	return types.WaitsFor{Cause: cause, Text: text, Command: retry, Advice: "`" + retry + "` goes on without that"}
}

func (b *Board) handleCollected(t *store.Task, committed worktree.Sealed) {
	if paths := blockingPaths(committed.LeftOut); paths != nil {
		b.retryStepLater(t, notCollectedWait(t, types.WaitQuestion, "it waits, as work inside "+strings.Join(paths, ", ")+" cannot be moved"), slowRetryDelay)
		return
	}
	t.Progress.Start = cmp.Or(committed.Start, t.Progress.Start)
	for _, left := range committed.LeftOut {
		if left.Tell {
			t.Progress.Behind = append(t.Progress.Behind, types.LeftOut{Path: left.Path, Reason: left.Reason + ", in the worktree that " + t.Agent + " had"})
		}
	}
	t.Progress.Collected = true
	b.move(t, stepQueued, types.TaskWaiting, "")
}

func (b *Board) handlePrepared(t *store.Task, prepared worktree.Begun) {
	p := &t.Progress
	p.Start = prepared.Start
	for _, moved := range prepared.Aside {
		b.reportMovedFiles(t, moved)
	}
	if len(prepared.Conflicts) > 0 {
		p.Contested = prepared.Conflicts
		p.Next = strings.TrimSpace(p.Next + "\n" + describeConflicts(prepared))
	} else if p.Update && p.Next != "" && !b.isInterpreter(t.Agent) {
		p.Next += "\ncrux has merged " + t.Base + " into your branch."
	}
	if p.Update {
		p.Shown = "" // its files now have the base's changes too
	}
	p.Fresh = false
	p.Update = false
	switch {
	case len(prepared.Conflicts) > 0 && b.isInterpreter(t.Agent):
		p.Next = ""
		b.askPerson(t, "its branch conflicts with "+t.Base+". "+strings.TrimSuffix(describeConflicts(prepared), "."), mergeOrRetryAdvice(t), "")
	case p.Vouched && p.Next == "":
		p.Word = reportDone
		b.move(t, stepChecking, types.TaskChecking, "")
	default:
		b.move(t, stepPrompting, types.TaskWorking, "")
	}
}

// reportMovedFiles tells a person, and the task that they belong to, of files that left t's worktree.
func (b *Board) reportMovedFiles(t *store.Task, moved worktree.Aside) {
	b.logNotice(t, fmt.Sprintf("the files in %s's worktree are now in %s: %s", t.Agent, moved.Dir, moved.Cause))
	for _, owner := range b.tasks {
		if owner.Branch == moved.Branch && moved.Branch != "" {
			left := types.LeftOut{Path: moved.Dir + "/", Reason: "files that git could not take"}
			owner.Progress.Behind = append(owner.Progress.Behind, left)
			owner.LeftOut = append(slices.Clone(owner.LeftOut), left)
			b.setDetail(owner, owner.Detail)
		}
	}
}

func (b *Board) handleChecked(t *store.Task, r Result, mask func(string) string) {
	p := &t.Progress
	p.Start = r.committed.Start
	blocking := blockingPaths(r.committed.LeftOut)
	prompt := r.job.pendingCommitPrompt(r.committed)
	for _, moved := range r.committed.Aside {
		b.reportMovedFiles(t, moved)
	}
	t.LeftOut = append([]types.LeftOut{}, p.Behind...)
	for _, left := range r.committed.LeftOut {
		t.LeftOut = append(t.LeftOut, left.LeftOut)
	}
	if len(r.committed.OnBase) > 0 {
		b.logNotice(t, "task "+t.ID+": "+describeCommitsOnBase(t, r.committed.OnBase))
	}
	switch {
	case p.Word == reportNeedsInput:
		b.askPerson(t, t.Agent+" asks: "+t.Summary, "`"+taskCommand("retry", t)+" ANSWER` goes on", "")
	case p.Word != reportDone:
		b.askPerson(t, t.Agent+" has stopped without reporting it done", mergeOrRetryAdvice(t), quote("It said", t.Summary))
	case blocking != nil:
		b.sendBack(t, stepPrompting, describeSubmoduleWork(blocking))
	case prompt != "":
		p.Told++
		p.Next = prompt
		b.move(t, stepPrompting, types.TaskWorking, "its agent is told what its commit has and lacks")
	case r.check.Empty && len(r.committed.OnBase) > 0:
		b.askPerson(t, describeCommitsOnBase(t, r.committed.OnBase), "", "")
	case !b.record(t, r, stepPrompting, mask):
	case b.Work.Review != "" && !p.Vouched:
		b.queueReview(t)
	default:
		b.markPassed(t)
	}
}

// record stores a change that has passed its check, and reports whether it has. A fault
// goes back to the agent by way of step.
func (b *Board) record(t *store.Task, r Result, step string, mask func(string) string) bool {
	p, c := &t.Progress, r.check
	p.Shown = ""
	switch {
	case c.hasPassed:
		p.Start = c.Start
		p.Head = c.Head
		p.Source = c.source
		p.Checks = settingsDigest(r.job.work)
	case c.differsFromShown:
		p.Vouched = false
		b.askPerson(t, "it has changed since its diff was shown", "see `"+taskCommand("diff", t)+"` again; "+mergeOrRetryAdvice(t), "")
	case len(c.conflicts) > 0:
		b.sendBack(t, step, "a conflict is left. "+resolveInstruction(c.conflicts)+markerSizeHint)
	case len(c.absoluteLinks) > 0:
		b.sendBack(t, step, "the link "+strings.Join(c.absoluteLinks, ", ")+" has an absolute path that no other clone has. Make it relative")
	case len(c.unwanted) > 0:
		b.sendBack(t, step, "its commit has "+strings.Join(c.unwanted, ", ")+", which crux will leave out. Check that the task does without")
	case c.Empty:
		p.Head = ""
		advice := "`" + taskCommand("retry", t) + " TEXT` tells it more, or cancel the task"
		b.askPerson(t, t.Agent+" has changed nothing"+exceptLeftOut(t.LeftOut), advice, quote("It said", t.Summary))
	case c.Failure.Gate == worktree.CommitMsg:
		p.CommitMessage = ""
		p.Refused = c.source
		b.sendBack(t, step, describeGateFailure(t, *c.Failure, mask)+commitMessageHint)
	default:
		b.sendBack(t, step, describeGateFailure(t, *c.Failure, mask))
	}
	return c.hasPassed
}

func (b *Board) handleMergeTried(t *store.Task, r Result, mask func(string) string) {
	switch {
	case r.check != nil && !b.record(t, r, stepQueued, mask):
	case len(r.candidate.Conflicts) > 0:
		b.sendBack(t, stepQueued, "it conflicts with "+t.Base+" in "+strings.Join(r.candidate.Conflicts, ", ")+".")
	case r.failure != nil:
		b.sendBack(t, stepQueued, "merged with "+t.Base+" as it is now, "+describeGateFailure(t, *r.failure, mask))
	default:
		t.Progress.Landing = r.candidate.Commit
		b.move(t, stepSigning, types.TaskPassed, mergeQueueText)
	}
}

// sendBack gives a fault to the task's agent, while it has retries left. One that
// the merge found is queued, since the base has to be merged into the worktree first.
func (b *Board) sendBack(t *store.Task, step, problem string) {
	p := &t.Progress
	p.Update = step == stepQueued
	p.Vouched = false // a person's word was for the work as it stood
	p.Head = ""
	if t.Retries >= b.Work.Retries || b.isInterpreter(t.Agent) {
		b.fail(t, problem)
		return
	}
	t.Retries++
	p.Next = "crux adds: this cannot be merged yet, as " + problem
	b.move(t, step, types.TaskWorking, firstLine(problem))
}

// blockingPaths returns the paths of what keeps a task from being merged.
func blockingPaths(all []worktree.LeftOut) (paths []string) {
	for _, left := range all {
		if left.Blocks {
			paths = append(paths, left.Path)
		}
	}
	return paths
}

// maxLeftOutTurns bounds the turns that a task spends on news of its commit.
const maxLeftOutTurns = 2

// untold returns what a task's agent is yet to hear of its commit, or "".
func untold(t store.Task, committed worktree.Sealed) string {
	if t.Progress.Vouched || t.Progress.Told >= maxLeftOutTurns {
		return ""
	}
	news := slices.Clone(t.Progress.Behind)
	for _, left := range committed.LeftOut {
		if left.Tell {
			news = append(news, left.LeftOut)
		}
	}
	news = slices.DeleteFunc(news, func(left types.LeftOut) bool { return t.Progress.Told > 0 && slices.Contains(t.LeftOut, left) })
	return leftOutPrompt(news, committed.Rejoined)
}
