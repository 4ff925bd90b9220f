package task

import (
	"slices"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// After the time of `crux run --until`, a task goes on as far as it can without a new turn. It then waits in
// the queue for an agent or a reviewer, and is passed over until a later run replaces the deadline.

// afterDeadline is the CutOff of a turn that was taken back.
const afterDeadline = "The time for the run had ended, and a new run has begun."

func (b *Board) isPastDeadline(t *store.Task) bool { return t.Run != nil && t.Run.IsOver(b.now()) }

// enforceDeadlines takes back the turns that have not begun by their deadline. The router hands out messages only
// after Advance, so that covers every kind of prompt, and also one that a usage limit has put back in the queue.
func (b *Board) enforceDeadlines() {
	for _, t := range slices.Clone(b.open) {
		if b.isPastDeadline(t) {
			b.withdrawTurn(t)
		} else if t.WaitsForRun() && t.Progress.Step == stepReviewQueued {
			b.queueReview(t)
		}
	}
}

// withdrawTurn puts a task back in its queue, if its next turn is about to begin.
func (b *Board) withdrawTurn(t *store.Task) {
	p := &t.Progress
	agent, _ := b.findMember(t.Agent)
	switch {
	case p.Step == stepPrompting && p.CutOff != "" && agent.IsWorking: // it is still being interrupted
		b.move(t, stepLeaving, types.TaskWaiting, "")
	case p.Step == stepPrompting:
		b.move(t, stepQueued, types.TaskWaiting, "")
	case p.Step == stepInTurn && b.team.IsQueued(p.AwaitedMessage):
		b.cancelTurn(t, agent)
		markCutOff(t, afterDeadline)
		b.move(t, stepQueued, types.TaskWaiting, "")
	case p.Step == stepPreparingReview:
		b.queueReview(t)
	case p.Step == stepInReview && b.team.IsQueued(p.AwaitedMessage):
		b.team.CancelMessage(p.AwaitedMessage)
		b.repeatReview(t)
	}
}

// isHeldByDeadline reports whether a queued task would get an agent but for its deadline.
func (b *Board) isHeldByDeadline(t *store.Task) bool {
	return b.isPastDeadline(t) && !t.Stranded && !needsNoTurn(t)
}

// needsNoTurn reports whether a queued task is only to be checked and merged, at a person's request.
func needsNoTurn(t *store.Task) bool {
	return t.Progress.IsMergeRequested && t.Progress.NextPrompt == ""
}

func (b *Board) waitForRun(t *store.Task) {
	command := t.Run.Command()
	b.setWait(t, &types.WaitsFor{
		Cause: types.WaitDeadline, Text: "the time for its run ended at " + t.Run.Until.Format("Jan 2 15:04"),
		Command: command, Advice: "`" + command + "` goes on", Person: true,
	})
}

// liftDeadline lets a task go on that a person retries after its deadline.
func (b *Board) liftDeadline(t *store.Task, who string) {
	if who == types.User && b.isPastDeadline(t) {
		b.changeRun(t, func(run *types.Run) { run.Until = time.Time{} })
	}
}

// nextDeadline returns a task's deadline if that is still to come, and else the zero time.
func (b *Board) nextDeadline(t *store.Task) time.Time {
	if t.Run == nil || b.isPastDeadline(t) {
		return time.Time{}
	}
	return t.Run.Until
}
