package task

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// The merge queue has a train for each base. Each task's candidate is built on the one ahead of it, and is gated
// at the same time. Its result counts only once all those ahead have landed. If one of them does not, the
// candidates behind that one are built again.
//
// These rules only save time. worktree's Sign and Land refuse a candidate unless the base has the very files
// on which it was built.

const mergeQueueText = "in the merge queue"

func mergeQueueWait() *types.WaitsFor {
	return &types.WaitsFor{Cause: types.WaitMerge, Text: mergeQueueText}
}

func isMergeStep(step string) bool {
	return step == stepMergeQueued || step == stepTryingMerge || step == stepGatingMerge || step == stepMergeTried || isLandingStep(step)
}

func isLandingStep(step string) bool { return step == stepSigning || step == stepLanding }

// handlePassed moves on a task that has passed its gates.
func (b *Board) handlePassed(t *store.Task) {
	if !isAlreadyPushed(t) {
		t.Progress.Proposal.IsVouchedFor = false
	}
	if b.needsAcceptance(t) {
		t.Progress.IsMergeRequested = false // whoever asked for that did not know
	}
	if b.needsReview(t) {
		b.queueReview(t)
	} else {
		b.markPassed(t)
	}
}

// markPassed handles a task that has passed its gates and its review.
func (b *Board) markPassed(t *store.Task) {
	if b.isMergeAutomatic(t) || t.Progress.IsMergeRequested || t.ByPR {
		b.queueMerge(t)
	} else {
		b.stopForManualMerge(t)
	}
}

// isMergeAutomatic reports whether a task that has passed is merged without a person.
func (b *Board) isMergeAutomatic(t *store.Task) bool {
	return b.Work.Merge == config.MergeAuto && !t.Progress.IsManualMerge
}

// queueMerge puts a task that has passed at the end of the merge queue, or on its way to a pull request.
func (b *Board) queueMerge(t *store.Task) {
	if t.ByPR {
		b.takePushStep(t, stepPushQueued)
		return
	}
	for _, other := range b.open {
		t.Progress.Candidate.Seq = max(t.Progress.Candidate.Seq, other.Progress.Candidate.Seq)
	}
	t.Progress.Candidate.Seq++
	b.discardCandidate(t)
}

// discardCandidate has a task's candidate built again, at the same place in the queue.
func (b *Board) discardCandidate(t *store.Task) {
	t.Progress.Candidate = store.Candidate{Seq: t.Progress.Candidate.Seq}
	b.move(t, stepMergeQueued, types.TaskPassed, mergeQueueText)
}

// mergeQueue returns the tasks that are being merged, in order. One that waits for a person is left out, so
// that the others pass it. One that is landing comes first, since it cannot be called back.
func (b *Board) mergeQueue() (queue []*store.Task) {
	for _, t := range b.open {
		if isMergeStep(t.Progress.Step) && !t.NeedsPerson {
			queue = append(queue, t)
		}
	}
	place := func(t *store.Task) int64 {
		if isLandingStep(t.Progress.Step) {
			return -1
		}
		return t.Progress.Candidate.Seq
	}
	slices.SortStableFunc(queue, func(x, y *store.Task) int { return cmp.Compare(place(x), place(y)) })
	return queue
}

// trainEnd is what the next candidate of a base is built on. The zero value stands for the base itself.
type trainEnd struct {
	commit     string
	isConfined bool
	// isUnbuilt is true if the last candidate has no commit yet.
	isUnbuilt bool
}

// advanceMergeQueue discards the candidates that are out of date, concludes those whose turn has come, and
// starts as many new ones as may be gated at once.
func (b *Board) advanceMergeQueue() {
	ends := map[string]trainEnd{}
	startable := map[*store.Task]trainEnd{}
	free := max(b.Work.ParallelMerges, 1)
	queue := b.mergeQueue()
	for _, t := range queue {
		p := &t.Progress
		end := ends[t.Base]
		if b.isOutOfDate(t, end) {
			b.discardCandidate(t)
		} else if p.Step == stepMergeTried && p.Candidate.Ahead == "" {
			b.concludeCandidate(t)
		}
		if p.Step == stepMergeQueued && !end.isUnbuilt {
			startable[t] = end
		}
		if p.Step == stepTryingMerge || p.Step == stepGatingMerge {
			free--
		}
		ends[t.Base] = end.after(t)
	}
	for _, t := range queue {
		if end, isStartable := startable[t]; isStartable && free > 0 {
			free--
			t.Progress.Candidate.Ahead = end.commit
			t.Progress.Candidate.IsConfined = end.isConfined || b.isConfined(t)
			b.move(t, stepTryingMerge, types.TaskPassed, mergeQueueText)
		}
		if isSlowToMerge(t) {
			b.setWait(t, mergeQueueWait())
		}
	}
}

// after returns the end of the train once t is part of it. A candidate that has failed is passed over.
func (end trainEnd) after(t *store.Task) trainEnd {
	p := t.Progress
	switch {
	case p.Step == stepMergeQueued || p.Step == stepTryingMerge:
		return trainEnd{isUnbuilt: true}
	case t.Merging && p.Candidate.Commit != "":
		return trainEnd{commit: p.Candidate.Commit, isConfined: p.Candidate.IsConfined}
	}
	return end
}

// isOutOfDate reports whether a task's candidate is built on something else than end, or under other settings.
func (b *Board) isOutOfDate(t *store.Task, end trainEnd) bool {
	p := t.Progress
	if p.Step == stepMergeQueued || isLandingStep(p.Step) {
		return false
	}
	isBuilt := p.Candidate.Commit != "" || p.Candidate.Problem != ""
	return end.isUnbuilt || p.Candidate.Ahead != end.commit || isBuilt && p.SettingsDigest != worktree.SettingsDigest(b.Work)
}

// isSlowToMerge reports whether a task waits for gates, or for another task. Its agent then takes other tasks.
func isSlowToMerge(t *store.Task) bool {
	step := t.Progress.Step
	return t.Merging && !isLandingStep(step) && (step != stepTryingMerge || t.Progress.Candidate.Ahead != "")
}

// concludeCandidate acts on a candidate's result, once all that it was built on has landed.
func (b *Board) concludeCandidate(t *store.Task) {
	candidate := t.Progress.Candidate
	switch {
	case candidate.Commit != "":
		t.Progress.MergeCommit = candidate.Commit
		b.move(t, stepSigning, types.TaskPassed, mergeQueueText)
	case candidate.Problem != "":
		b.sendBack(t, stepQueued, candidate.Problem)
	default:
		b.discardCandidate(t)
	}
}

// failCandidate takes a candidate out of its train. If problem is "", it is tried again on the base itself.
func (b *Board) failCandidate(t *store.Task, problem string) {
	t.Progress.Candidate.Commit = ""
	t.Progress.Candidate.Problem = problem
	b.move(t, stepMergeTried, types.TaskPassed, mergeQueueText)
}

func (b *Board) handleCandidateBuilt(t *store.Task, r Result, mask func(string) string) {
	if r.check != nil { // the branch or the settings have changed, so the job has checked the task again
		b.recordGateRuns(t, r.check.GateResult, mask)
		if !r.check.hasPassed {
			b.handleFailedCheck(t, r.check, stepQueued, mask)
			return
		}
		b.recordPassedCheck(t, r)
	}
	t.Progress.Candidate.Commit = r.candidate.Commit
	switch {
	case b.needsAcceptance(t): // that check has found the risk, or a reload has made it count
		b.handlePassed(t)
	case len(r.candidate.Conflicts) > 0:
		b.failCandidate(t, describeBaseConflict(t, r.candidate.Conflicts))
	case r.candidate.NeedsGates:
		b.move(t, stepGatingMerge, types.TaskPassed, mergeQueueText)
	default:
		b.move(t, stepMergeTried, types.TaskPassed, mergeQueueText)
	}
}

func (b *Board) handleCandidateGated(t *store.Task, r Result, mask func(string) string) {
	b.recordGateRuns(t, r.gates, mask)
	if r.gates.Failure == nil {
		b.move(t, stepMergeTried, types.TaskPassed, mergeQueueText)
		return
	}
	problem := describeMergedFailure(t, *r.gates.Failure, mask)
	wasBaseChecked := r.job.task.Progress.Candidate.Ahead == ""
	switch {
	case r.redBase != nil:
		b.handleRedBase(t, r.redBase, stepQueued, problem)
	case !wasBaseChecked && b.isLastAttempt(t): // no task fails for good before its base has been checked
		b.failCandidate(t, "")
	default:
		b.failCandidate(t, problem)
	}
}

// handleBaseMoved builds a task's candidate again. If it has waited for a person, it goes to the end of the
// queue: it may well have to wait again, and all those behind it would be gated twice.
func (b *Board) handleBaseMoved(t *store.Task) {
	if t.NeedsPerson || t.ByPR {
		b.queueMerge(t)
	} else {
		b.discardCandidate(t)
	}
}

// handleLanded handles a task whose change is in the base. landed is its progress as of the landing.
func (b *Board) handleLanded(t *store.Task, landed store.Progress) {
	t.Commit = landed.MergeCommit
	b.finishOwnWork(t)
	for _, other := range b.mergeQueue() {
		p := &other.Progress
		switch {
		case other.Base != t.Base || p.Step == stepMergeQueued || isLandingStep(p.Step):
		case p.Candidate.Ahead == "": // t has passed it by
			b.discardCandidate(other)
		case p.Candidate.Ahead == landed.Candidate.Commit:
			p.Candidate.Ahead = ""
			b.team.Save(other)
		}
	}
	for _, other := range b.waitingForBase(t.Base) {
		b.leaveRedBase(other)
	}
}

func describeBaseConflict(t *store.Task, files []string) string {
	return "it conflicts with " + targetOf(t) + " in " + strings.Join(files, ", ") + "."
}

func describeMergedFailure(t *store.Task, f worktree.Failure, mask func(string) string) string {
	return "merged with " + targetOf(t) + " as it is now, " + describeGateFailure(t, f, mask)
}
