package router

import (
	"time"

	"crux/pkg/types"
)

// limitTrialPeriod is how long a turn must run without hitting a usage limit to show that the limit has ended.
const limitTrialPeriod = time.Minute

// accountMembers returns the members that use the same account as m, including m.
func (b *board) accountMembers(m *member) []*member {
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

// parkAccount parks every member of an account for as long as the one that hit its usage limit.
func (b *board) parkAccount(parked *member) {
	for _, m := range b.accountMembers(parked) {
		m.MayBeLimited = parked.Account != ""
		m.ConsecutiveLimits = parked.ConsecutiveLimits
		if m.ParkedUntil.Before(parked.ParkedUntil) {
			m.ParkedUntil = parked.ParkedUntil
			m.ParkReason = parked.ParkReason
		}
		b.stageMember(m)
	}
}

// inheritParking parks a new member if its account is parked.
func (b *board) inheritParking(joined *member, now time.Time) {
	for _, m := range b.accountMembers(joined) {
		if m.MayBeLimited && m.ParkedUntil.After(now) {
			b.parkAccount(m)
		}
	}
}

// unparkAccount ends the parking of a member that has just got an answer, and of those parked for sharing its account.
func (b *board) unparkAccount(by *member) {
	for _, m := range b.accountMembers(by) {
		if m == by || m.MayBeLimited {
			before := m.QueueState
			m.clearLimit()
			if m.QueueState != before {
				b.stageMember(m)
			}
		}
	}
}

func (m *member) clearLimit() {
	m.ConsecutiveLimits = 0
	m.ParkedUntil = time.Time{}
	m.ParkReason = ""
	m.MayBeLimited = false
}

// accountProber returns the member for which m has to wait after a usage limit, or nil. When a limit is due to
// end, one member of the account goes first. The others follow once its turn has run for limitTrialPeriod.
func (b *board) accountProber(m *member, now time.Time) *member {
	if !m.MayBeLimited || m.current != nil {
		return nil
	}
	var first *member
	for _, other := range b.accountMembers(m) {
		turn := other.current
		switch {
		case turn == nil || turn.Updated.Before(m.ParkedUntil) || other.Interrupted:
		case now.Sub(turn.Updated) < limitTrialPeriod:
			first = other
		case turn.Status == types.StatusDelivered:
			return nil
		}
	}
	return first
}
