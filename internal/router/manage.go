package router

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// setTeam changes the team. Messages queued for an agent that has left go to its role.
// They fail if nobody has that role, or if they are copies of a broadcast.
func (b *board) setTeam(team Team, now time.Time) {
	b.team = team
	removed := maps.Clone(b.members)
	var joined []*member
	for _, want := range team.Members {
		delete(removed, want.Name)
		m, known := b.members[want.Name]
		if !known {
			m = &member{name: want.Name}
			b.members[want.Name] = m
		}
		before := m.Standing
		m.Role = want.Role
		m.node = want.Node
		m.canMessage = want.CanMessage
		if !known || m.Account != want.Account {
			m.Account = want.Account
			joined = append(joined, m)
			m.forgetLimit()
		}
		if !known || m.Standing != before {
			b.keep(m)
		}
	}
	for _, m := range joined {
		b.inherit(m, now)
	}
	for name := range removed {
		delete(b.members, name)
		b.setStanding(name, nil)
	}
	for _, m := range slices.SortedFunc(maps.Values(b.open), compare) {
		b.reassign(m, removed[m.Agent], now)
	}
}

// reassign updates an open message after a change of the team. left is the message's agent if that has left the team.
func (b *board) reassign(m *store.Message, left *member, now time.Time) {
	isQueued := m.Status == types.StatusQueued
	holder := b.members[m.Agent]
	switch {
	case !m.Status.Open(): // it has just ended, together with its correction
	case m.Recalled, m.Corrected && m.Node != "": // already withdrawn from its node
	case left != nil && !isQueued && m.Node != "":
		b.takeBack(m, left)
	case left != nil && !isQueued:
		b.end(m, types.StatusFailed, m.Agent+" left the team during this message; it may be partly done", now)
	case !isQueued && holder != nil && holder.node != m.Node:
		// The agent has moved. Its new runner has no journal of the message, and would report it as never typed.
		b.takeBack(m, holder)
		if !m.Recalled {
			b.report(m.Agent, jobOf(m).Abandoned(m.Agent+" was moved to another machine"), now)
		}
	case left != nil && isCopy(m):
		b.end(m, types.StatusFailed, "this was a copy for "+m.Agent+", who has left the team", now)
	case left != nil:
		b.untrack(m)
		m.Queue = store.Queue{Name: left.Role, Role: true}
		m.Now = false
		b.requeue(m, now)
	case isQueued && m.Queue.Role && !b.staffed(m.Queue.Name):
		b.abandon(m, now)
	}
}

func isCopy(m *store.Message) bool { return strings.HasPrefix(m.To, "@") }

// cancel ends an open message, and interrupts its turn if it has one.
func (b *board) cancel(m *store.Message, now time.Time) error {
	if m.Status == types.StatusCancelled {
		return nil
	}
	if !m.Status.Open() {
		return fmt.Errorf("%s has already ended as %s", m.ID, m.Status)
	}
	if m.Status != types.StatusQueued && !m.Recalled {
		b.takeBack(m, b.members[m.Agent])
	}
	b.end(m, types.StatusCancelled, "", now)
	return nil
}

// retry requeues a message that ended without an answer.
func (b *board) retry(m *store.Message, now time.Time) error {
	if m.Status.Open() || m.Status == types.StatusDone {
		return fmt.Errorf("%s is %s; only a failed, cancelled or unconfirmed message can be retried", m.ID, m.Status)
	}
	if m.Recalled {
		return errRecalled(m)
	}
	queue := m.Queue
	if !b.served(queue) {
		if isCopy(m) {
			return types.Invalidf("%s was a copy for %s, who has left the team", m.ID, queue.Name)
		}
		queues, err := b.resolve(m.To, m.From, false)
		if err != nil {
			return err
		}
		queue = queues[0]
	}
	if err := b.room(1, m.Text); err != nil {
		return err
	}
	b.settle(m) // the sender gets the new attempt's reply instead
	m.Routing = store.Routing{Queue: queue, Attempt: m.Attempt, Asks: m.Asks}
	m.Reply = ""
	m.Error = ""
	b.move(m, types.StatusQueued, now)
	return nil
}

func (b *board) pause(agent string) {
	if m := b.members[agent]; m != nil {
		m.Paused = true
		b.keep(m)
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
	m.Standing = store.Standing{Role: m.Role, Account: m.Account}
	b.keep(m)
}

// clearContextHold lifts the hold on a member whose conversation was too long for its model.
func (b *board) renew(agent string) {
	if m := b.members[agent]; m != nil && m.TooLong {
		m.TooLong = false
		b.keep(m)
	}
}
