package task

import (
	"iter"
	"slices"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// Board holds a team's tasks. It is not safe for concurrent use.
type Board struct {
	// Work is the team file's settings for tasks, with Base filled in.
	Work config.Work
	// Forge is used by the jobs of tasks that go by pull request.
	Forge Forge
	team  Team
	now   func() time.Time

	tasks []*store.Task
	byID  map[string]*store.Task
	// open holds the tasks that have a step, oldest first.
	open []*store.Task
	// lastInWorktree maps each agent to the task that had its worktree last.
	lastInWorktree map[string]*store.Task
	// worktreeSeq is the highest WorktreeSeq of any task.
	worktreeSeq int64
	// compiledFiles caches the patterns of the tasks that have any.
	compiledFiles map[*store.Task]compiledFiles
	// changes counts the changes to tasks, so that Advance knows when to stop.
	changes int
	// advancedAt is the time of the last Advance. Jobs and NextWake must agree on what was due then.
	advancedAt time.Time
}

// NewBoard returns a board that continues from the stored tasks.
func NewBoard(tasks []*store.Task, team Team, now func() time.Time) *Board {
	b := &Board{team: team, now: now, byID: map[string]*store.Task{}, lastInWorktree: map[string]*store.Task{}}
	b.compiledFiles = map[*store.Task]compiledFiles{}
	for _, t := range tasks {
		b.tasks = append(b.tasks, t)
		b.byID[t.ID] = t
		if t.Progress.Step != stepNone {
			b.open = append(b.open, t)
		}
		upgrade(t)
		last := b.lastInWorktree[t.Agent]
		if t.Progress.WorktreeSeq > 0 && (last == nil || last.Progress.WorktreeSeq < t.Progress.WorktreeSeq) {
			b.lastInWorktree[t.Agent] = t
			b.worktreeSeq = max(b.worktreeSeq, t.Progress.WorktreeSeq)
		}
	}
	return b
}

// List returns a copy of every task, oldest first.
func (b *Board) List() []store.Task {
	list := make([]store.Task, len(b.tasks))
	for i, t := range b.tasks {
		list[i] = *t
	}
	return list
}

// All yields every task, oldest first, without copying it.
func (b *Board) All() iter.Seq[*store.Task] { return slices.Values(b.tasks) }

// HasOpen reports whether any task is queued or in progress.
func (b *Board) HasOpen() bool { return len(b.open) > 0 }

// IsBusy reports whether any task that has left the queue can move without a person.
func (b *Board) IsBusy() bool {
	return slices.ContainsFunc(b.open, func(t *store.Task) bool {
		return t.Progress.Step != stepQueued && !t.AwaitsParts && !t.NeedsPerson
	})
}

// TaskInWorktree returns the task that still needs an agent's worktree, or nil. A task that is being merged
// counts unless it has to wait: such a merge is quick, and the next task then starts from the new base.
func (b *Board) TaskInWorktree(agent string) *store.Task {
	t := b.lastInWorktree[agent]
	if t == nil || t.Merging && t.WaitsFor != nil || t.WaitsForRun() || isPushStep(t.Progress.Step) {
		return nil
	}
	switch t.Progress.Step {
	case stepNone, stepQueued, stepAwaitingParts, stepCollecting, stepRedBase, stepRechecking:
		return nil
	}
	return t
}

// ReservedReason says what crux is doing in an agent's worktree, during which the agent must get no message.
// It returns "" if crux is not using the worktree.
func (b *Board) ReservedReason(agent string) string {
	t := b.TaskInWorktree(agent)
	if t == nil || !t.Progress.WaitUntil.IsZero() {
		return ""
	}
	switch t.Progress.Step {
	case stepPreparing:
		return "its worktree is being set up for task " + t.ID
	case stepListingWork:
		return "the work so far on task " + t.ID + " is being saved"
	case stepRunningGates:
		return "task " + t.ID + " is being checked"
	}
	return ""
}

// move is the one place where a task's step and status change.
func (b *Board) move(t *store.Task, step string, status types.TaskStatus, detail string) {
	at, isOpen := slices.BinarySearchFunc(b.open, t, func(a, b *store.Task) int { return int(a.Progress.Seq - b.Progress.Seq) })
	if isOpen && step == stepNone {
		b.open = slices.Delete(b.open, at, at+1)
	} else if !isOpen && step != stepNone {
		b.open = slices.Insert(b.open, at, t)
	}
	hasNewStatus := t.Status != status
	t.Progress.Step = step
	t.Progress.StepCount++
	t.Progress.WaitUntil = time.Time{}
	t.Status = status
	t.WaitsFor = nil
	t.NeedsPerson = false
	t.Stranded = false
	t.Merging = isMergeStep(step) || isPushStep(step) && status == types.TaskPassed
	t.AwaitsParts = step == stepAwaitingParts
	t.Updated = b.now()
	b.setDetail(t, detail)
	if step == stepNone {
		t.NextAgent = ""
	}
	if hasNewStatus {
		b.logEvent(t, detail)
	}
	isStillProposed := status == types.TaskProposed && !hasNewStatus
	if step == stepNone && status != types.TaskCancelled && status != types.TaskReverted && !isStillProposed {
		b.announce(t)
	}
}

// setDetail sets a task's detail, and saves the task.
func (b *Board) setDetail(t *store.Task, detail string) {
	t.Detail = detail
	b.changes++
	b.team.Save(t)
}

// announce logs a notice about a task, unless it was merged. If an agent added the task, it tells that agent.
func (b *Board) announce(t *store.Task) {
	text := "task " + t.ID + ": " + string(t.Status)
	if t.Detail != "" {
		text += "; " + t.Detail
	}
	if t.Status != types.TaskMerged {
		b.logNotice(t, text)
	} else if len(t.LeftOut) > 0 {
		text += ", without " + listLeftOut(t.LeftOut)
	}
	// The agent that split a task has moved on, so it is the creator of the whole that hears of a part's trouble.
	creator, isMember := b.findMember(b.rootOf(t).From)
	isNews := t.Progress.ClosedBy != creator.Name && (t.Parent == "" || t.Status != types.TaskMerged)
	wasDelegated := t.Agent != "" && t.Agent != creator.Name
	if isMember && isNews && !creator.IsInterpreter && wasDelegated && !b.isPastDeadline(t) {
		// If this fails, the agent can still look the task up.
		_, _ = b.team.Send(t.Agent, creator.Name, "crux adds: this is news of your "+text, t.Thread)
	}
}

func (b *Board) fail(t *store.Task, reason string) { b.move(t, stepNone, types.TaskFailed, reason) }

func (b *Board) logNotice(t *store.Task, text string) {
	b.team.Log(types.Event{Kind: types.EventNotice, Cause: types.CauseTask, Agent: t.Agent, Detail: firstLine(text)})
}

// logEvent adds a line to a task's story.
func (b *Board) logEvent(t *store.Task, text string) {
	b.team.Log(types.Event{Kind: types.EventTask, ID: t.ID, Status: types.Status(t.Status), Agent: t.Agent, Detail: firstLine(text)})
}

// logRemedy records what crux has done by itself to keep a task going.
func (b *Board) logRemedy(t *store.Task, remedy types.Remedy, text string) {
	b.team.Log(types.Event{Kind: types.EventRemedy, Remedy: remedy, ID: t.ID, Agent: t.Agent, Detail: firstLine(text)})
}
