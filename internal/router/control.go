package router

import (
	"fmt"
	"strings"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

func isBroadcastCopy(m *store.Message) bool { return strings.HasPrefix(m.To, "@") }

// cancel ends an open message, and interrupts its turn if it has one.
func (b *board) cancel(m *store.Message, now time.Time) error {
	if m.Status == types.StatusCancelled {
		return nil
	}
	if !m.Status.IsOpen() {
		return fmt.Errorf("%s has already ended as %s", m.ID, m.Status)
	}
	if m.Status != types.StatusQueued && !m.IsRecalled {
		b.withdraw(m, b.members[m.Agent])
	}
	b.finish(m, types.StatusCancelled, "", now)
	return nil
}

// retry requeues a message that ended without an answer.
func (b *board) retry(m *store.Message, now time.Time) error {
	if m.Status.IsOpen() || m.Status == types.StatusDone {
		return fmt.Errorf("%s is %s; only a failed, cancelled or unconfirmed message can be retried", m.ID, m.Status)
	}
	if m.IsRecalled {
		return errRecalled(m)
	}
	queue := m.Queue
	if !b.hasRecipient(queue) {
		if isBroadcastCopy(m) {
			return types.Invalidf("%s was a copy for %s, who has left the team", m.ID, queue.Name)
		}
		queues, err := b.resolve(m.To, m.From, false)
		if err != nil {
			return err
		}
		queue = queues[0]
	}
	if err := b.checkCapacity(1, m.Text); err != nil {
		return err
	}
	b.clearPendingReply(m) // the sender gets the new attempt's reply instead
	m.Routing = store.Routing{Queue: queue, Attempt: m.Attempt, WantsReply: m.WantsReply}
	m.Reply = ""
	m.Error = ""
	m.Failure = ""
	b.setStatus(m, types.StatusQueued, now)
	return nil
}

func (b *board) pause(agent string) {
	if m := b.members[agent]; m != nil {
		m.Paused = true
		b.stageMember(m)
	}
}

// resume lifts every hold on a member, and cancels a message that was interrupted.
func (b *board) resume(agent string, now time.Time) {
	m := b.members[agent]
	if m == nil {
		return
	}
	if open := m.interruptedMessage(); open != nil {
		_ = b.cancel(open, now) // cannot fail for an open message
	}
	m.QueueState = store.QueueState{Role: m.Role, Account: m.Account}
	b.stageMember(m)
}

// clearContextHold lifts the hold on a member whose conversation was too long for its model.
func (b *board) clearContextHold(agent string) {
	if m := b.members[agent]; m != nil && m.IsContextFull {
		m.IsContextFull = false
		b.stageMember(m)
	}
}
