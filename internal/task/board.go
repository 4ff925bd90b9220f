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

// The steps. A task with none has ended, or waits for a person.
const (
	queued       = "queued"     // for the tasks before it, and for its agent
	collecting   = "collecting" // the work from a worktree that it leaves
	preparing    = "preparing"  // the worktree
	briefing     = "briefing"   // waits to tell the agent what is next
	inTurn       = "turn"
	checking     = "checking"
	reviewQueued = "review queued" // for a reviewer who is free
	checkingOut  = "checking out"  // the commit, for that reviewer
	inReview     = "review"
	trying       = "trying" // the merge, with its gates
	signing      = "signing"
	landing      = "landing"
)

// Team is the router and the agents, as the rules see them. All that it is told
// is stored together or not at all.
type Team interface {
	Members() []Member
	// Send queues a message in a thread, or with "" in a new one.
	Send(from, to, text, thread string) (types.Message, error)
	// Ended returns a message once it has ended and its agent awaits nothing that it led to.
	Ended(id string) (types.Message, bool)
	Cancel(id string)
	// Forget gives an agent a new conversation.
	Forget(agent string)
	// HasTools reports that an agent has crux's tools.
	HasTools(agent string) bool
	// Keep stores a task, and Log an event.
	Keep(task *store.Task)
	Log(event types.Event)
}

// Member is one agent of a Team.
type Member struct {
	types.AgentConfig
	// Plain says that it is a regex plugin's, which may be no model at all.
	Plain bool
	// Interpreter says that it runs what it is given, so it gets nothing that crux or a reviewer wrote.
	Interpreter bool
	// Idle says that it is in no turn, and Load counts what waits for it. Held says
	// that it would get no message, and Parked that a usage limit is why.
	Idle, Held, Parked bool
	Load               int
	// Away says that its node is out of reach.
	Away bool
}

func (m Member) free() bool { return m.Idle && !m.Held && m.Load == 0 }

func (b *Board) isInterpreter(agent string) bool {
	m, _ := b.member(agent)
	return m.Interpreter
}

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
	// latest is, by agent, the task that last had its worktree; began is the highest Began.
	latest map[string]*store.Task
	began  int64
	// changes counts the moves and the new details.
	changes int
}

// NewBoard goes on from stored tasks.
func NewBoard(tasks []*store.Task, team Team, now func() time.Time) *Board {
	b := &Board{team: team, now: now, byID: map[string]*store.Task{}, latest: map[string]*store.Task{}}
	for _, t := range tasks {
		b.tasks = append(b.tasks, t)
		b.byID[t.ID] = t
		if t.Progress.Step != "" {
			b.open = append(b.open, t)
		}
		upgrade(t)
		if last := b.latest[t.Agent]; t.Progress.Began > 0 && (last == nil || last.Progress.Began < t.Progress.Began) {
			b.latest[t.Agent] = t
			b.began = max(b.began, t.Progress.Began)
		}
	}
	return b
}

// upgrade fills in what an earlier release did not store. A task that has a step learns
// what it waits for when that is taken.
func upgrade(t *store.Task) {
	if t.LeftOut == nil {
		t.LeftOut = []types.LeftOut{}
	}
	switch {
	case t.WaitsFor != nil || t.Progress.Step != "":
	case t.Status == types.TaskPassed:
		t.WaitsFor = &types.WaitsFor{Cause: types.WaitMerge, Text: t.Detail, Command: command("merge", t), Person: true}
	case t.Status == types.TaskNeedsInput:
		t.WaitsFor = question(t, t.Detail, "")
	}
	// That release noted each commit as Head, whether or not it had passed.
	if t.Progress.Source == "" && t.Status != types.TaskPassed && t.Status != types.TaskReview && t.Commit == "" {
		t.Progress.Head = ""
	}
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
	return slices.ContainsFunc(b.open, func(t *store.Task) bool { return t.Progress.Step != queued && !t.NeedsPerson })
}

// Held returns the task that has an agent's worktree and is not done with it, or nil.
// A merge that waits for nothing takes a moment, and spares the next task an old base.
func (b *Board) Held(agent string) *store.Task {
	t := b.latest[agent]
	if t == nil || slices.Contains([]string{"", queued, collecting}, t.Progress.Step) || t.Merging && t.WaitsFor != nil {
		return nil
	}
	return t
}

// Reserved says why an agent must get no message now, or gives "": crux is at work in its worktree.
func (b *Board) Reserved(agent string) string {
	switch t := b.Held(agent); {
	case t == nil || !t.Progress.Until.IsZero():
	case t.Progress.Step == preparing:
		return "its worktree is being set up for task " + t.ID
	case t.Progress.Step == checking:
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
	changed := t.Status != status
	t.Progress.Step = step
	t.Progress.Steps++
	t.Progress.Until = time.Time{}
	t.Status = status
	t.WaitsFor = nil
	t.NeedsPerson = false
	t.Stranded = false
	t.Merging = step == trying || step == signing || step == landing
	t.Updated = b.now()
	b.explain(t, detail)
	if changed {
		b.team.Log(types.Event{Kind: types.EventTask, ID: t.ID, Status: types.Status(status), Agent: t.Agent, Detail: headline(detail)})
	}
	if step == "" && status != types.TaskCancelled && status != types.TaskReverted {
		b.announce(t)
	}
}

func (b *Board) explain(t *store.Task, detail string) {
	t.Detail = detail
	b.changes++
	b.team.Keep(t)
}

// announce tells a person what needs one, and an agent what became of its task.
func (b *Board) announce(t *store.Task) {
	news := "task " + t.ID + ": " + string(t.Status)
	if t.Detail != "" {
		news += "; " + t.Detail
	}
	if t.Status != types.TaskMerged {
		b.notify(t, news)
	} else if len(t.LeftOut) > 0 {
		news += ", without " + listLeftOut(t.LeftOut)
	}
	if from, isMember := b.member(t.From); isMember && !from.Interpreter && t.Agent != "" && t.Agent != t.From {
		_, _ = b.team.Send(t.Agent, t.From, "crux adds: this is news of your "+news, t.Thread) // it can still look the task up
	}
}

func (b *Board) fail(t *store.Task, why string) { b.move(t, "", types.TaskFailed, why) }

func (b *Board) notify(t *store.Task, news string) {
	b.team.Log(types.Event{Kind: types.EventNotice, Cause: types.CauseTask, Agent: t.Agent, Detail: headline(news)})
}

func (b *Board) member(name string) (Member, bool) {
	members := b.team.Members()
	if at := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return members[at], true
	}
	return Member{}, false
}
