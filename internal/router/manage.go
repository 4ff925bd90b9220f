package router

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// setTeam changes the team. What waits for an agent that has left goes to its
// role, and fails if nobody has that role.
func (b *board) setTeam(team Team, now time.Time) {
	b.team = team
	staffed, gone := map[string]bool{}, maps.Clone(b.members)
	for _, want := range team.Members {
		staffed[want.Role] = true
		delete(gone, want.Name)
		if b.members[want.Name] == nil {
			b.members[want.Name] = &member{name: want.Name}
		}
		if m := b.members[want.Name]; m.Role != want.Role {
			m.Role = want.Role
			b.keep(m)
		}
	}
	for name := range gone {
		delete(b.members, name)
		b.setStanding(name, nil)
	}
	for _, m := range slices.SortedFunc(maps.Values(b.open), compare) {
		left := gone[m.Agent]
		switch {
		case !m.Status.Open(): // it ended with its correction
		case left != nil && m.Status != types.StatusQueued:
			b.end(m, types.StatusFailed, m.Agent+" left the team during this message; it may be partly done", now)
		case left != nil && staffed[left.Role]:
			b.untrack(m)
			m.Queue, m.Now = store.Queue{Name: left.Role, Role: true}, false
			b.move(m, types.StatusQueued, now)
		case left != nil || m.Status == types.StatusQueued && m.Queue.Role && !staffed[m.Queue.Name]:
			b.end(m, types.StatusFailed, "nobody with the address "+m.To+" is in the team any more", now)
		}
	}
}

// cancel ends an open message, and interrupts its turn if it has one.
func (b *board) cancel(m *store.Message, now time.Time) error {
	if m.Status == types.StatusCancelled {
		return nil
	}
	if !m.Status.Open() {
		return fmt.Errorf("%s has already ended as %s", m.ID, m.Status)
	}
	if m.Status != types.StatusQueued {
		b.orders = append(b.orders, Order{Agent: m.Agent, Cancel: m.ID})
	}
	b.end(m, types.StatusCancelled, "", now)
	return nil
}

// retry queues a message again that ended without an answer.
func (b *board) retry(m *store.Message, now time.Time) error {
	if m.Status.Open() || m.Status == types.StatusDone {
		return fmt.Errorf("%s is %s; only a failed, cancelled or unconfirmed message can be retried", m.ID, m.Status)
	}
	queue := m.Queue
	if queue.Role || b.members[queue.Name] == nil {
		queues, err := b.resolve(m.To, m.From, false)
		if err != nil {
			return err
		}
		if queue = queues[0]; m.To[0] == '@' {
			return Invalidf("%s was a copy for %s, who has left the team", m.ID, m.Queue.Name)
		}
	}
	m.Routing, m.Reply, m.Error = store.Routing{Queue: queue, Attempt: m.Attempt}, "", ""
	b.move(m, types.StatusQueued, now)
	return nil
}

func (b *board) pause(m *member) {
	m.Paused = true
	b.keep(m)
}

// resume lifts every hold on a member, and cancels a message that was interrupted.
func (b *board) resume(m *member, now time.Time) {
	if m.Interrupted && m.current != nil {
		_ = b.cancel(m.current, now) // it is open
	}
	m.Standing = store.Standing{Role: m.Role}
	b.keep(m)
}
