package router

import (
	"maps"
	"slices"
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
		before := m.QueueState
		m.Role = want.Role
		m.node = want.Node
		m.canMessage = want.CanMessage
		if !known || m.Account != want.Account {
			m.Account = want.Account
			joined = append(joined, m)
			m.clearLimit()
		}
		if !known || m.QueueState != before {
			b.stageMember(m)
		}
	}
	for _, m := range joined {
		b.inheritParking(m, now)
	}
	for name := range removed {
		delete(b.members, name)
		b.stageQueueState(name, nil)
	}
	for _, m := range slices.SortedFunc(maps.Values(b.open), compareMessages) {
		b.reassign(m, removed[m.Agent], now)
	}
}

// reassign updates an open message after a change of the team. left is the message's agent if that has left the team.
func (b *board) reassign(m *store.Message, left *member, now time.Time) {
	isQueued := m.Status == types.StatusQueued
	holder := b.members[m.Agent]
	switch {
	case !m.Status.IsOpen(): // it has just ended, together with its correction
	case m.IsRecalled, m.IsCorrected && m.Node != "": // already withdrawn from its node
	case left != nil && !isQueued && m.Node != "":
		b.withdraw(m, left)
	case left != nil && !isQueued:
		b.fail(m, types.FailureStopped, m.Agent+" left the team during this message; it may be partly done", now)
	case !isQueued && holder != nil && holder.node != m.Node:
		// The agent has moved. Its new runner has no journal of the message, and would report it as never typed.
		b.withdraw(m, holder)
		if !m.IsRecalled {
			b.handleReport(m.Agent, jobOf(m).AbandonedReport(m.Agent+" was moved to another machine"), now)
		}
	case left != nil && isBroadcastCopy(m):
		b.fail(m, types.FailureNoRecipient, "this was a copy for "+m.Agent+", who has left the team", now)
	case left != nil:
		b.untrack(m)
		m.Queue = store.Queue{Name: left.Role, IsRole: true}
		m.IsUrgent = false
		b.requeue(m, now)
	case isQueued && m.Queue.IsRole && !b.hasRole(m.Queue.Name):
		b.failUndeliverable(m, now)
	}
}
