package router

import (
	"time"

	"crux/pkg/types"
)

// trial is how long a turn must run without a limit to show that the limit is over.
const trial = time.Minute

// sharing returns the members on a member's account, itself among them.
func (b *board) sharing(m *member) []*member {
	if m.Account == "" {
		return []*member{m}
	}
	var members []*member
	for _, other := range b.team.Members {
		if other.Account == m.Account {
			members = append(members, b.members[other.Name])
		}
	}
	return members
}

// share parks a member's whole account as it is parked.
func (b *board) share(parked *member) {
	for _, m := range b.sharing(parked) {
		m.Doubtful = parked.Account != ""
		m.Limits = parked.Limits
		if m.Until.Before(parked.Until) {
			m.Until = parked.Until
			m.Reason = parked.Reason
		}
		b.keep(m)
	}
}

// inherit parks a new member with its account.
func (b *board) inherit(joined *member, now time.Time) {
	for _, m := range b.sharing(joined) {
		if m.Doubtful && m.Until.After(now) {
			b.share(m)
		}
	}
}

// unpark frees the account of a member that has just got an answer from it.
func (b *board) unpark(by *member) {
	for _, m := range b.sharing(by) {
		if m == by || m.Doubtful {
			before := m.Standing
			m.forgetLimit()
			if m.Standing != before {
				b.keep(m)
			}
		}
	}
}

func (m *member) forgetLimit() {
	m.Limits = 0
	m.Until = time.Time{}
	m.Reason = ""
	m.Doubtful = false
}

// trying returns the teammate that is the first on a member's account to work
// after a limit, for as long as it could still meet the limit again.
func (b *board) trying(m *member, now time.Time) *member {
	if !m.Doubtful || m.current != nil {
		return nil
	}
	var first *member
	for _, other := range b.sharing(m) {
		switch turn := other.current; {
		case turn == nil || turn.Updated.Before(m.Until) || other.Interrupted:
		case now.Sub(turn.Updated) < trial:
			first = other
		case turn.Status == types.StatusDelivered:
			return nil
		}
	}
	return first
}
