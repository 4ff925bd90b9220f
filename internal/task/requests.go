package task

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

// maxAgentRetries keeps an orchestrator from retrying a hopeless task all night.
const maxAgentRetries = 5

// Find returns the task with an id.
func (b *Board) Find(id string) (*store.Task, error) {
	if t := b.byID[id]; t != nil {
		return t, nil
	}
	return nil, NotFound(id)
}

// NotFound returns the error for an unknown task id.
func NotFound(id string) error {
	return fmt.Errorf("no task has the id %q; `crux task list` shows them", id)
}

// checkOwner allows the user, and the agent that added the task or one that it is a part of.
func (b *Board) checkOwner(who string, t *store.Task) error {
	ownsWhole := slices.ContainsFunc(t.Ancestors(b.public), func(whole *types.Task) bool { return whole.From == who })
	if who != types.User && who != t.From && !ownsWhole {
		return fmt.Errorf("%w: task %s is %s's", api.ErrUserOnly, t.ID, t.From)
	}
	return nil
}

func checkRetryLimit(t *store.Task, who string) error {
	if who != types.User && t.Progress.AgentRetries >= maxAgentRetries {
		return fmt.Errorf("%w: task %s has been tried again %d times", api.ErrUserOnly, t.ID, maxAgentRetries)
	}
	return nil
}

func (b *Board) checkMayRetry(t *store.Task, who string) error {
	return cmp.Or(checkRetryLimit(t, who), b.checkPartsMayRetry(t, who), b.checkOwner(who, t))
}

func (b *Board) checkRetryRequest(t *store.Task, who, text string) error {
	if len(text) > maxTextBytes/2 {
		return types.Invalidf("the text is over the limit of 256 KiB; put it in a file and name its path")
	}
	return b.checkMayRetry(t, who)
}

// countRetry records that someone has asked for another try, which gets all of crux's remedies anew.
func countRetry(t *store.Task, who string) {
	p := &t.Progress
	if who != types.User && t.Status != "" {
		p.AgentRetries++
	}
	resetCutOffs(t)
	p.RedBase = store.RedBase{}
	p.Mending = store.Mending{}
	p.HandOvers = 0
	p.FailedAgents = nil
	p.Proposal.Rounds = 0
}

// Retry gives a task that has stopped back to its agent. text is for the agent, and may be "".
func (b *Board) Retry(t *store.Task, who, text string) error {
	hasStopped := t.Progress.Step == stepNone || t.Progress.Step == stepRedBase || t.NeedsPerson || t.AwaitsParts && t.Stranded
	if t.Status == types.TaskMerged || !hasStopped {
		return fmt.Errorf("task %s is %s; only one that has failed, was cancelled or reverted, or waits for a person can be retried",
			t.ID, t.Status)
	}
	if err := b.checkRetryRequest(t, who, text); err != nil {
		return err
	}
	if t.Progress.Step == stepCollecting {
		if who != types.User {
			return fmt.Errorf("%w: task %s would lose some of its work", api.ErrUserOnly, t.ID)
		}
		reason := "what could not be fetched from the worktree that " + t.Agent + " had"
		t.Progress.LeftBehind = append(t.Progress.LeftBehind, types.LeftOut{Path: "./", Reason: reason})
		t.Progress.IsWorkCollected = true
		text = cmp.Or(text, t.Progress.NextPrompt)
	}
	b.liftDeadline(t, who)
	if isProposed(t) && text == "" {
		return b.retryFeedback(t, who)
	}
	if !t.WaitsForRun() || text != "" { // otherwise it only goes on where it was
		b.retry(t, who, text)
	}
	return nil
}

// requeue puts a new or stopped task in the queue.
func (b *Board) requeue(t *store.Task, who, text string) {
	if t.Commit != "" {
		resetProgress(t)
	}
	p := &t.Progress
	countRetry(t, who)
	if text == "" && t.Status == types.TaskFailed && p.AwaitedMessage != "" {
		text = "crux adds: this task is tried again. It had failed: " + t.Detail
	}
	if text == "" && p.Step == stepRedBase {
		text = "crux adds: this task is tried again. It had waited, as " + t.Detail
	}
	t.Retries = 0
	t.Rounds = 0
	p.NextPrompt = withFeedback(t, text)
	p.LastPrompt = ""
	p.CutOff = ""
	p.IsMergeRequested = false
	p.HeadCommit = ""
	p.ShownTree = ""
	b.move(t, stepQueued, types.TaskWaiting, "")
}

// HandleLostConversation has the task's text sent again with an agent's next prompt.
func (b *Board) HandleLostConversation(agent string) {
	for _, t := range b.tasks {
		if t.Agent == agent && t.Progress.AgentHasContext && t.Status != types.TaskMerged {
			t.Progress.NeedsTextResent = true
			b.team.Save(t)
		}
	}
}

// Cancel ends a task and its open parts. Its branch is kept.
func (b *Board) Cancel(t *store.Task, who string) error {
	if err := b.checkOwner(who, t); err != nil {
		return err
	}
	step := t.Progress.Step
	switch {
	case t.Status == types.TaskCancelled:
		return nil
	case t.Status == types.TaskMerged || isLanding(t):
		return fmt.Errorf("task %s is merged, or about to be; `%s` takes it out again", t.ID, taskCommand("revert", t))
	case step == stepInTurn || step == stepInReview:
		t.Progress.NeedsTextResent = true
		b.team.CancelMessage(t.Progress.AwaitedMessage)
	}
	b.move(t, stepNone, types.TaskCancelled, "")
	b.cancelParts(t, who)
	return nil
}

// isLanding reports whether it is too late to keep a task out of the base.
func isLanding(t *store.Task) bool { return t.Progress.Step == stepLanding && !t.NeedsPerson }

// Merge queues a task for merging at a person's request, which replaces the agent's report and the review.
// The gates still run.
func (b *Board) Merge(t *store.Task) error {
	switch {
	case t.Status == types.TaskMerged:
	case t.Progress.IsLeftToParts:
		return checkNotLeftToParts(t)
	case t.Commit != "":
		return fmt.Errorf("the work of task %s was taken out of %s; `%s` does it again", t.ID, t.Base, taskCommand("retry", t))
	case isPushStep(t.Progress.Step) && t.WaitsFor != nil:
		t.Progress.IsMergeRequested = t.Progress.IsMergeRequested || t.WaitsFor.Cause == types.WaitMerge
		b.takePushStep(t, t.Progress.Step)
	case t.Status == types.TaskProposed:
		return fmt.Errorf("task %s has a pull request; merge that on the forge: %s", t.ID, t.PR)
	case t.Merging && t.NeedsPerson: // the person may have removed the obstacle, so try again now
		b.move(t, t.Progress.Step, t.Status, mergeQueueText)
	case t.Merging: // it is in the merge queue already
	case t.Progress.Step != stepNone:
		return fmt.Errorf("task %s is %s; it can be merged once it has passed or stopped", t.ID, t.Status)
	case t.Branch == "" || t.Progress.NeedsBranch:
		return fmt.Errorf("task %s never started, so there is nothing to merge", t.ID)
	case t.Progress.HeadCommit != "": // it has passed the gates
		b.recordMergeRequest(t)
		b.queueMerge(t)
	default: // its work has yet to be committed and checked
		b.recordMergeRequest(t)
		t.Progress.NextPrompt = ""
		t.Progress.ReportedStatus = ""
		b.move(t, stepQueued, types.TaskWaiting, "")
	}
	return nil
}

func (b *Board) recordMergeRequest(t *store.Task) {
	t.Retries = 0
	t.Progress.IsMergeRequested = true
	b.logEvent(t, types.User+" asks for it to be merged as it is")
	b.acceptOldTests(t, types.User)
}
