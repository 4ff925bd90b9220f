// Package task holds the rules for a task's way to the base branch: who gets it,
// what a turn, a gate or a review leads to, and what is merged next.
//
// The rules do no I/O. They speak to agents through a Team, and name the Jobs that
// git and the gates have to do. A step is stored before it is taken, and is safe
// to take again.
package task

import (
	"iter"
	"slices"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// Board holds a team's tasks, for one goroutine.
type Board struct {
	// Work has its Base filled in.
	Work config.Work
	team Team
	now  func() time.Time

	tasks []*store.Task
	byID  map[string]*store.Task
	// open holds the tasks that have a step, oldest first.
	open []*store.Task
	// lastInWorktree is, by agent, the task that last had its worktree; began is the highest Began.
	lastInWorktree map[string]*store.Task
	worktreeSeq    int64
	// changes counts the moves and the new details.
	changes int
}

// NewBoard goes on from stored tasks.
func NewBoard(tasks []*store.Task, team Team, now func() time.Time) *Board {
	b := &Board{team: team, now: now, byID: map[string]*store.Task{}, lastInWorktree: map[string]*store.Task{}}
	for _, t := range tasks {
		b.tasks = append(b.tasks, t)
		b.byID[t.ID] = t
		if t.Progress.Step != "" {
			b.open = append(b.open, t)
		}
		upgrade(t)
		if last := b.lastInWorktree[t.Agent]; t.Progress.Began > 0 && (last == nil || last.Progress.Began < t.Progress.Began) {
			b.lastInWorktree[t.Agent] = t
			b.worktreeSeq = max(b.worktreeSeq, t.Progress.Began)
		}
	}
	return b
}

// List returns every task, oldest first.
func (b *Board) List() []store.Task {
	list := make([]store.Task, len(b.tasks))
	for i, t := range b.tasks {
		list[i] = *t
	}
	return list
}

// All yields every task, oldest first, with no copy.
func (b *Board) All() iter.Seq[*store.Task] { return slices.Values(b.tasks) }

// HasOpen reports that some task is queued or under way.
func (b *Board) HasOpen() bool { return len(b.open) > 0 }

// Busy reports that some task moves on without a person.
func (b *Board) Busy() bool {
	return slices.ContainsFunc(b.open, func(t *store.Task) bool { return t.Progress.Step != stepQueued && !t.NeedsPerson })
}

// Held returns the task that has an agent's worktree and is not done with it, or nil.
// A merge that waits for nothing takes a moment, and spares the next task an old base.
func (b *Board) Held(agent string) *store.Task {
	t := b.lastInWorktree[agent]
	if t == nil || slices.Contains([]string{"", stepQueued, stepCollecting}, t.Progress.Step) || t.Merging && t.WaitsFor != nil {
		return nil
	}
	return t
}

// Reserved says why an agent must get no message now, or gives "": crux is at work in its worktree.
func (b *Board) Reserved(agent string) string {
	switch t := b.Held(agent); {
	case t == nil || !t.Progress.Until.IsZero():
	case t.Progress.Step == stepPreparing:
		return "its worktree is being set up for task " + t.ID
	case t.Progress.Step == stepChecking:
		return "task " + t.ID + " is being checked"
	}
	return ""
}

// move is the one place where a task's step and status change.
func (b *Board) move(t *store.Task, step string, status types.TaskStatus, detail string) {
	at, isOpen := slices.BinarySearchFunc(b.open, t, func(a, b *store.Task) int { return int(a.Progress.Seq - b.Progress.Seq) })
	if isOpen && step == "" {
		b.open = slices.Delete(b.open, at, at+1)
	} else if !isOpen && step != "" {
		b.open = slices.Insert(b.open, at, t)
	}
	hasNewStatus := t.Status != status
	t.Progress.Step = step
	t.Progress.Steps++
	t.Progress.Until = time.Time{}
	t.Status = status
	t.WaitsFor = nil
	t.NeedsPerson = false
	t.Stranded = false
	t.Merging = step == stepTryingMerge || step == stepSigning || step == stepLanding
	t.Updated = b.now()
	b.setDetail(t, detail)
	if hasNewStatus {
		b.team.Log(types.Event{Kind: types.EventTask, ID: t.ID, Status: types.Status(status), Agent: t.Agent, Detail: firstLine(detail)})
	}
	if step == "" && status != types.TaskCancelled && status != types.TaskReverted {
		b.announce(t)
	}
}

func (b *Board) setDetail(t *store.Task, detail string) {
	t.Detail = detail
	b.changes++
	b.team.Keep(t)
}

// announce tells a person what needs one, and an agent what became of its task.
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
	if from, isMember := b.findMember(t.From); isMember && !from.Interpreter && t.Agent != "" && t.Agent != t.From {
		_, _ = b.team.Send(t.Agent, t.From, "crux adds: this is news of your "+text, t.Thread) // it can still look the task up
	}
}

func (b *Board) fail(t *store.Task, why string) { b.move(t, "", types.TaskFailed, why) }

func (b *Board) logNotice(t *store.Task, text string) {
	b.team.Log(types.Event{Kind: types.EventNotice, Cause: types.CauseTask, Agent: t.Agent, Detail: firstLine(text)})
}
