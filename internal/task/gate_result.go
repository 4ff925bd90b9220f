package task

import (
	"cmp"
	"strings"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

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
