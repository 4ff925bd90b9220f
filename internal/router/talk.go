package router

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// When an agent sends a task to a teammate, the reply goes back to it in exactly one of two ways: the
// agent collects it with a wait, or crux sends it as a new message, the carrier. Until then the reply is pending.

// currentMessage returns the message that an agent is working on, if any.
func (b *board) turnOf(agent string) *store.Message {
	if m := b.members[agent]; m != nil {
		return m.current
	}
	return nil
}

// checkSender applies an agent's can_message and max_rate to a send, and returns the queues that it may address.
func (b *board) permit(sender *member, queues []store.Queue, now time.Time) ([]store.Queue, error) {
	queues = slices.DeleteFunc(queues, func(queue store.Queue) bool {
		role := queue.Name
		if !queue.Role {
			role = b.members[queue.Name].Role
		}
		return sender.canMessage != nil && !slices.Contains(sender.canMessage, role)
	})
	if len(queues) == 0 {
		return nil, fmt.Errorf("can_message lets %s address only the roles [%s]", sender.name, strings.Join(sender.canMessage, ", "))
	}
	sender.sends = slices.DeleteFunc(sender.sends, func(sent time.Time) bool { return now.Sub(sent) >= time.Minute })
	// One broadcast always fits, however large the team.
	limit := b.team.Limits.MaxRate
	if limit > 0 && len(sender.sends) > 0 && len(sender.sends)+len(queues) > limit {
		err := fmt.Errorf("%s has reached max_rate (%d messages a minute), so this one was not sent; try again later", sender.name, limit)
		if now.Sub(sender.throttled) > time.Minute {
			b.notice(types.CauseLoop, sender.name, "", err.Error(), now)
		}
		sender.throttled = now
		return nil, err
	}
	return queues, nil
}

func (b *board) owedTo(agent string) (pending []*store.Message) {
	for _, m := range b.owed {
		if m.From == agent {
			pending = append(pending, m)
		}
	}
	return pending
}

func (b *board) awaited(agent string) []*store.Message {
	awaited := b.owedTo(agent)
	for _, m := range b.open {
		if m.Asks && m.From == agent {
			awaited = append(awaited, m)
		}
	}
	slices.SortFunc(awaited, func(a, b *store.Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return awaited
}

// clearPendingReply records that a message's reply no longer has to reach its sender.
func (b *board) settle(m *store.Message) {
	if m.Owed {
		m.Owed = false
		b.owed = slices.DeleteFunc(b.owed, func(other *store.Message) bool { return other.ID == m.ID })
		b.note(m)
	}
}

// sendPendingReplies queues a carrier for each pending reply whose asker is between turns. During a turn,
// the asker may still collect the reply with a wait. An interpreter gets no carrier, since it would execute it.
func (b *board) carryReplies(now time.Time) {
	for _, m := range slices.Clone(b.owed) {
		asker := b.members[m.From]
		if asker != nil && (asker.freeSince == 0 || asker.current != nil) {
			continue
		}
		b.settle(m)
		if asker == nil || asker.interpreter {
			continue
		}
		// No limit applies to a carrier. It still counts as a hop, so that it does not start a new chain.
		carrier := &store.Message{
			Message: types.Message{
				From: cmp.Or(m.Agent, m.To), To: asker.name, ReplyTo: m.ID, Thread: m.Thread, Hops: m.Hops + 1,
				Type: types.TypeStatus, Priority: m.Priority, Status: types.StatusQueued, Text: replyText(m),
			},
			Routing: store.Routing{Queue: store.Queue{Name: asker.name}},
		}
		b.add(carrier, now)
		m.Carrier = carrier.ID
	}
}

func replyText(m *store.Message) string {
	const cut = "\n[crux: cut at 1 MiB; the thread has the whole reply]"
	switch {
	case m.Status != types.StatusDone:
		return strings.TrimSuffix(fmt.Sprintf("[crux] Your message %s got no reply. It ended as %s: %s", m.ID, m.Status, m.Error), ": ")
	case types.IsBlank(m.Reply):
		return fmt.Sprintf("[crux] Your message %s is done, with an empty reply.", m.ID)
	case len(m.Reply) > types.MaxMessageSize:
		return strings.ToValidUTF8(m.Reply[:types.MaxMessageSize-len(cut)], "") + cut
	}
	return m.Reply
}

// collectReply cancels the carrier of a reply that its asker got from a wait. If that is too late, it returns the carrier's id.
func (b *board) collect(agent string, m *store.Message, now time.Time) (carrier string) {
	if m.From != agent {
		return ""
	}
	b.settle(m)
	queued := b.open[m.Carrier]
	if queued != nil && queued.Status == types.StatusQueued && queued.Previous == "" {
		m.Carrier = ""
		b.note(m)
		b.end(queued, types.StatusCancelled, "a wait collected this reply", now)
	}
	return m.Carrier
}

// recordDecision stores a decision as a message that is done at once.
func (b *board) decide(request types.SendRequest, now time.Time) (types.Message, error) {
	if err := request.Check(); err != nil {
		return types.Message{}, err
	}
	m := &store.Message{Key: request.Key, Message: types.Message{
		From: request.From, To: "@all", Type: types.TypeDecision, Priority: request.Priority, Status: types.StatusDone, Text: request.Text,
	}}
	if cause := b.turnOf(request.From); cause != nil {
		m.Thread = cause.Thread
		m.Hops = cause.Hops
	}
	b.add(m, now)
	return m.Message, nil
}
