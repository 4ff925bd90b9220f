package router

import (
	"maps"
	"slices"
	"time"

	"crux/internal/runner"
	"crux/internal/store"
	"crux/pkg/types"
)

// Backlog is a member as the router sees it.
type Backlog struct {
	// Queued counts what waits for the member or for its role.
	Queued int
	// Job is the message that its runner has, if any.
	Job *runner.Job
	// Node is the one to which that was handed.
	Node string
	// Hold says why it gets no message; nil if nothing holds it.
	Hold   *types.WaitsFor
	Paused bool
	// Held says that Resume lifts the Hold.
	Held bool
	// Interrupted is the id of the message that Resume would cancel, or "".
	Interrupted string
	// TooLong says that the Hold is for a conversation that no longer fits the model.
	TooLong bool
	// Until is set while it is parked, and Reason is then what it met.
	Until  time.Time
	Reason string
}

// Backlog describes a member. It is empty for an agent that is not one.
func (r *Router) Backlog(agent string) Backlog {
	m, now := r.board.members[agent], r.now()
	if m == nil {
		return Backlog{}
	}
	own, role := r.board.queuesOf(m)
	backlog := Backlog{
		Queued: len(own) + len(role) + len(r.board.owedTo(agent)), Hold: r.board.hold(m, now),
		Paused: m.Paused, Held: m.Paused || m.Interrupted || m.Failures >= maxFailures || m.TooLong, TooLong: m.TooLong,
	}
	if m.current != nil {
		backlog.Job = jobOf(m.current)
		backlog.Node = m.current.Node
	}
	backlog.Interrupted = m.interruptedID()
	if m.Until.After(now) {
		backlog.Until = m.Until
		backlog.Reason = m.Reason
	}
	return backlog
}

// ParkedUntil is Backlog's Until alone.
func (r *Router) ParkedUntil(agent string) time.Time {
	if m := r.board.members[agent]; m != nil && !m.Until.IsZero() && m.Until.After(r.now()) {
		return m.Until
	}
	return time.Time{}
}

// Unfinished reports whether a message is open or, with no id, whether any is.
func (r *Router) Unfinished(id string) bool {
	return r.board.open[id] != nil || id == "" && len(r.board.open)+len(r.board.owed) > 0
}

// Thread returns the messages of a thread that are open, or whose replies are still owed.
func (r *Router) Thread(thread string) (unfinished []*store.Message) {
	for _, m := range slices.AppendSeq(slices.Clone(r.board.owed), maps.Values(r.board.open)) {
		if m.Thread == thread {
			unfinished = append(unfinished, m)
		}
	}
	slices.SortFunc(unfinished, compare)
	return unfinished
}

// Takers returns the members that have an open message or may get it.
func (r *Router) Takers(id string) []string { return r.board.takers(id) }
