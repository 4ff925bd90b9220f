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
	switch m := b.members[agent]; {
	case m == nil:
	case !free:
		m.freeSince = 0
	case m.freeSince == 0:
		b.free(m)
	}
}

// free puts a member last among the free ones.
func (b *board) free(m *member) {
	b.freeings++
	m.freeSince = b.freeings
}

// dispatch gives each free member its next message, the longest-free first.
func (b *board) dispatch(now time.Time) {
	b.carryReplies(now)
	var free []*member
	for _, m := range b.members {
		b.correct(m)
		if m.freeSince > 0 && m.current == nil && b.next(m) != nil {
			free = append(free, m)
		}
	}
	// One that a limit stopped goes before all others, since it knows where it was.
	place := func(m *member) uint64 {
		if b.next(m).Previous == m.name {
			return 0
		}
		return m.freeSince
	}
	slices.SortFunc(free, func(a, b *member) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.freeSince, b.freeSince))
	})
	for _, taker := range free {
		if m := b.next(taker); m != nil && b.hold(taker, now) == nil {
			m.Agent, m.Node, m.Attempt, taker.current = taker.name, taker.node, m.Attempt+1, m
			b.move(m, types.StatusDelivering, now)
			b.orders = append(b.orders, Order{Agent: taker.name, Deliver: jobOf(m)})
		}
	}
}

func jobOf(m *store.Message) *runner.Job {
	return &runner.Job{Message: m.Message, Attempt: m.Attempt, Previous: m.Previous}
}

func (b *board) queuesOf(m *member) (own, role []*store.Message) {
	return b.queues[store.Queue{Name: m.name}], b.queues[store.Queue{Name: m.Role, Role: true}]
}

// next returns the first message of a member's own queue and its role's together.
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

// hold says why a member gets no message, or returns nil if nothing holds it.
func (b *board) hold(m *member, now time.Time) *types.WaitsFor {
	switch {
	case m.TooLong: // first, or the resume that lifts another hold would fail one more message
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
