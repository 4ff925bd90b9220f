package router

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"crux/internal/runner"
	"crux/internal/store"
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
		if m := b.next(taker); m != nil && b.hold(taker, now) == "" {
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

// interruptHold words the hold after an interrupt, with what a resume does to the open message.
func (m *member) interruptHold() string {
	const held = "held after an interrupt; type the next turn in its pane, or `crux resume` "
	if open := m.interruptedMessage(); open != nil {
		return held + "cancels " + open.ID
	}
	return held + "goes on"
}

// interruptedMessage returns the message that a resume would cancel, or nil.
func (m *member) interruptedMessage() *store.Message {
	if m.Interrupted {
		return m.current
	}
	return nil
}

var failing = fmt.Sprintf("held after %d failed turns in a row; `crux resume` goes on", maxFailures)

func tooLong(agent string) string {
	return fmt.Sprintf("held, as its conversation is too long for the model; `crux restart %s --fresh` goes on with a new one", types.ShellWord(agent))
}

// hold says why a member gets no message, or "" if nothing holds it.
func (b *board) hold(m *member, now time.Time) string {
	switch {
	case m.TooLong: // first, or the resume that lifts another hold would fail one more message
		return tooLong(m.name)
	case m.Paused && m.Interrupted:
		return "paused, and " + m.interruptHold()
	case m.Paused:
		return "paused; `crux resume` goes on"
	case m.Interrupted:
		return m.interruptHold()
	case m.Failures >= maxFailures:
		return failing
	case m.spent != "":
		return m.spent
	case m.Until.After(now):
		return "parked until " + m.Until.Local().Format("Jan 2 15:04:05")
	}
	if first := b.trying(m, now); first != nil {
		return "waits while " + first.name + " tries the account first"
	}
	return m.reserved
}
