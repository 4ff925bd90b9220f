package router

import (
	"maps"
	"slices"
	"time"

	"crux/internal/runner"
	"crux/internal/store"
	"crux/pkg/types"
)

// Backlog is the state of one agent's queue.
type Backlog struct {
	// Queued counts the messages and replies that wait for the agent or for its role.
	Queued int
	// Job is the message that the agent's runner is working on, if any.
	Job *runner.Job
	// Node is the node to which Job was sent.
	Node string
	// Hold says why the agent gets no new message. It is nil if nothing holds the queue.
	Hold     *types.WaitsFor
	IsPaused bool
	// IsHeld is true if Resume would lift the Hold.
	IsHeld bool
	// InterruptedID is the id of the message that Resume would cancel, or "".
	InterruptedID string
	// IsContextFull is true if the agent is held because its conversation no longer fits the model.
	IsContextFull bool
	// ParkedUntil is set while the agent is parked. ParkReason is then the error that it got.
	ParkedUntil time.Time
	ParkReason  string
}

// Backlog returns the state of an agent's queue. It is empty for an agent that is not in the team.
func (r *Router) Backlog(agent string) Backlog {
	m := r.board.members[agent]
	if m == nil {
		return Backlog{}
	}
	now := r.now()
	own, role := r.board.queuesOf(m)
	backlog := Backlog{
		Queued:        len(own) + len(role) + len(r.board.pendingRepliesFor(agent)),
		Hold:          r.board.hold(m, now),
		IsPaused:      m.Paused,
		IsHeld:        m.Paused || m.Interrupted || m.ConsecutiveFailures >= maxFailures || m.IsContextFull,
		InterruptedID: m.interruptedID(),
		IsContextFull: m.IsContextFull,
	}
	if m.current != nil {
		backlog.Job = jobOf(m.current)
		backlog.Node = m.current.Node
	}
	if m.ParkedUntil.After(now) {
		backlog.ParkedUntil = m.ParkedUntil
		backlog.ParkReason = m.ParkReason
	}
	return backlog
}

// ParkedUntil returns the field of that name from an agent's Backlog, without the cost of the rest.
func (r *Router) ParkedUntil(agent string) time.Time {
	if m := r.board.members[agent]; m != nil && !m.ParkedUntil.IsZero() && m.ParkedUntil.After(r.now()) {
		return m.ParkedUntil
	}
	return time.Time{}
}

// IsUnfinished reports whether a message is open. With an empty id, it reports whether any message or reply is.
func (r *Router) IsUnfinished(id string) bool {
	return r.board.open[id] != nil || id == "" && len(r.board.open)+len(r.board.pendingReplies) > 0
}

// UnfinishedInThread returns the messages of a thread that are open, or whose replies are still pending.
func (r *Router) UnfinishedInThread(thread string) (unfinished []*store.Message) {
	for _, m := range slices.AppendSeq(slices.Clone(r.board.pendingReplies), maps.Values(r.board.open)) {
		if m.Thread == thread {
			unfinished = append(unfinished, m)
		}
	}
	slices.SortFunc(unfinished, compareMessages)
	return unfinished
}

// Recipients returns the agents that have an open message, or could get it.
// For a message whose reply is pending, that is the agent that asked.
func (r *Router) Recipients(id string) []string { return r.board.recipients(id) }

func (b *board) recipients(id string) (names []string) {
	if at := slices.IndexFunc(b.pendingReplies, func(m *store.Message) bool { return m.ID == id }); at >= 0 {
		return []string{b.pendingReplies[at].From}
	}
	m := b.open[id]
	if m == nil || m.IsRecalled && !m.IsCorrected {
		return nil
	}
	for _, member := range b.team.Members {
		if m.Agent == member.Name || m.Agent == "" && m.Queue.Name == member.Role {
			names = append(names, member.Name)
		}
	}
	return names
}
