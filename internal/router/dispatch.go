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
		m.freeOrder = 0
	case m.freeOrder == 0:
		b.markFree(m)
	}
}

// markFree puts a member last in the order of free members.
func (b *board) markFree(m *member) {
	b.freeCounter++
	m.freeOrder = b.freeCounter
}

// dispatch gives each free member its next message, starting with the one that has been free the longest.
func (b *board) dispatch(now time.Time) {
	b.sendPendingReplies(now)
	var free []*member
	for _, m := range b.members {
		b.applyCorrection(m)
		if m.freeOrder > 0 && m.current == nil && b.nextMessage(m) != nil {
			free = append(free, m)
		}
	}
	// An agent that a usage limit stopped gets its message back before any other, since it has the context.
	place := func(m *member) uint64 {
		if b.nextMessage(m).PreviousAgent == m.name {
			return 0
		}
		return m.freeOrder
	}
	slices.SortFunc(free, func(a, b *member) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.freeOrder, b.freeOrder))
	})
	for _, recipient := range free {
		m := b.nextMessage(recipient)
		if m == nil || b.hold(recipient, now) != nil {
			continue
		}
		b.clearContextHold(recipient.name)
		m.Agent = recipient.name
		m.Node = recipient.node
		m.Attempt++
		recipient.current = m
		b.setStatus(m, types.StatusDelivering, now)
		b.orders = append(b.orders, Order{Agent: recipient.name, Verb: Deliver, Job: jobOf(m)})
	}
}

func jobOf(m *store.Message) *runner.Job {
	return &runner.Job{
		Message: m.Message, Attempt: m.Attempt, PreviousAgent: m.PreviousAgent,
		IsForTask: m.IsForTask, StartsConversation: m.StartsConversation,
	}
}

func (b *board) queuesOf(m *member) (own, role []*store.Message) {
	return b.queues[store.Queue{Name: m.name}], b.queues[store.Queue{Name: m.Role, IsRole: true}]
}

// nextMessage returns the message that comes first across a member's own queue and its role's queue.
func (b *board) nextMessage(m *member) *store.Message {
	if fresh := b.messageAfterFullContext(m); fresh != nil {
		return fresh
	}
	own, role := b.queuesOf(m)
	switch {
	case len(own) > 0 && (len(role) == 0 || compareMessages(own[0], role[0]) < 0):
		return own[0]
	case len(role) > 0:
		return role[0]
	}
	return nil
}

// messageAfterFullContext returns a queued message that replaces a member's conversation, if that is too long
// for any other. It returns nil if there is none.
func (b *board) messageAfterFullContext(m *member) *store.Message {
	if !m.IsContextFull {
		return nil
	}
	own, _ := b.queuesOf(m)
	if at := slices.IndexFunc(own, func(queued *store.Message) bool { return queued.StartsConversation }); at >= 0 {
		return own[at]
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
	// This comes first: otherwise the user would resume, and one more message would fail.
	case m.IsContextFull && b.messageAfterFullContext(m) == nil:
		return waits.ContextFull(m.name)
	case m.Interrupted:
		return waits.Interrupted(m.name, m.interruptedID(), m.Paused)
	case m.Paused:
		return waits.Paused(m.name)
	case m.ConsecutiveFailures >= maxFailures:
		return waits.Failing(m.name, maxFailures)
	case m.budgetHold != "":
		return waits.BudgetSpent(m.budgetHold)
	case m.ParkedUntil.After(now):
		return waits.Limited(m.ParkedUntil)
	}
	if first := b.accountProber(m, now); first != nil {
		return waits.AccountTrial(first.name)
	}
	if m.reservedFor != "" {
		return waits.Reserved(m.reservedFor)
	}
	return nil
}
