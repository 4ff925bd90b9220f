package router

import (
	"cmp"
	"slices"
	"time"

	"crux/internal/runner"
	"crux/internal/store"
	"crux/internal/waits"
	"crux/pkg/types"
)

// setFree records whether an agent's runner could take a message now.
func (b *board) setFree(agent string, free bool) {
	m := b.members[agent]
	switch {
	case m == nil:
	case !free:
		m.freeSince = 0
	case m.freeSince == 0:
		b.free(m)
	}
}

// markFree puts a member last in the order of free members.
func (b *board) free(m *member) {
	b.freeings++
	m.freeSince = b.freeings
}

// dispatch gives each free member its next message, starting with the one that has been free the longest.
func (b *board) dispatch(now time.Time) {
	b.carryReplies(now)
	var free []*member
	for _, m := range b.members {
		b.correct(m)
		if m.freeSince > 0 && m.current == nil && b.next(m) != nil {
			free = append(free, m)
		}
	}
	// An agent that a usage limit stopped gets its message back before any other, since it has the context.
	place := func(m *member) uint64 {
		if b.next(m).Previous == m.name {
			return 0
		}
		return m.freeSince
	}
	slices.SortFunc(free, func(a, b *member) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.freeSince, b.freeSince))
	})
	for _, recipient := range free {
		m := b.next(recipient)
		if m == nil || b.hold(recipient, now) != nil {
			continue
		}
		m.Agent = recipient.name
		m.Node = recipient.node
		m.Attempt++
		recipient.current = m
		b.move(m, types.StatusDelivering, now)
		b.orders = append(b.orders, Order{Agent: recipient.name, Deliver: jobOf(m)})
	}
}

func jobOf(m *store.Message) *runner.Job {
	return &runner.Job{Message: m.Message, Attempt: m.Attempt, Previous: m.Previous}
}

func (b *board) queuesOf(m *member) (own, role []*store.Message) {
	return b.queues[store.Queue{Name: m.name}], b.queues[store.Queue{Name: m.Role, Role: true}]
}

// nextMessage returns the message that comes first across a member's own queue and its role's queue.
func (b *board) next(m *member) *store.Message {
	own, role := b.queuesOf(m)
	switch {
	case len(own) > 0 && (len(role) == 0 || compare(own[0], role[0]) < 0):
		return own[0]
	case len(role) > 0:
		return role[0]
	}
	return nil
}

// interruptedID returns the id of the message that a resume would cancel, or "".
func (m *member) interruptedID() string {
	if open := m.interruptedMessage(); open != nil {
		return open.ID
	}
	return ""
}

// interruptedMessage returns the message that a resume would cancel, or nil.
func (m *member) interruptedMessage() *store.Message {
	if m.Interrupted {
		return m.current
	}
	return nil
}

// hold returns the reason why a member gets no new message, or nil. Package waits words each reason.
func (b *board) hold(m *member, now time.Time) *types.WaitsFor {
	switch {
	case m.TooLong: // comes first: otherwise the user would resume, and one more message would fail
		return waits.ContextFull(m.name)
	case m.Interrupted:
		return waits.Interrupted(m.name, m.interruptedID(), m.Paused)
	case m.Paused:
		return waits.Paused(m.name)
	case m.Failures >= maxFailures:
		return waits.Failing(m.name, maxFailures)
	case m.spent != "":
		return waits.BudgetSpent(m.spent)
	case m.Until.After(now):
		return waits.Limited(m.Until)
	}
	if first := b.trying(m, now); first != nil {
		return waits.AccountTrial(first.name)
	}
	if m.reserved != "" {
		return waits.Reserved(m.reserved)
	}
	return nil
}
