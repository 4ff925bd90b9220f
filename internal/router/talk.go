package router

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// This file has the rules for what agents send each other.

// turnOf returns the message whose turn an agent is in, if any.
func (b *board) turnOf(agent string) *store.Message {
	if m := b.members[agent]; m != nil {
		return m.current
	}
	return nil
}

// permit narrows the queues of an agent's send to those that it may address, and applies its rate.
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
	if limit := b.team.Limits.MaxRate; limit > 0 && len(sender.sends) > 0 && len(sender.sends)+len(queues) > limit {
		err := fmt.Errorf("%s has reached max_rate (%d messages a minute), so this one was not sent; try again later", sender.name, limit)
		if now.Sub(sender.throttled) > time.Minute {
			b.notice(types.CauseLoop, sender.name, "", err.Error(), now)
		}
		sender.throttled = now
		return nil, err
	}
	return queues, nil
}

func (b *board) owedTo(agent string) (owed []*store.Message) {
	for _, m := range b.owed {
		if m.From == agent {
			owed = append(owed, m)
		}
	}
	return owed
}

func (b *board) awaited(agent string) []*store.Message {
	awaited := b.owedTo(agent)
	for m := range maps.Values(b.open) {
		if m.Asks && m.From == agent {
			awaited = append(awaited, m)
		}
	}
	slices.SortFunc(awaited, func(a, b *store.Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return awaited
}

// settle ends the debt of a message's reply.
func (b *board) settle(m *store.Message) {
	if m.Owed {
		m.Owed, b.owed = false, slices.DeleteFunc(b.owed, func(owed *store.Message) bool { return owed.ID == m.ID })
		b.note(m)
	}
}

// carryReplies turns an owed reply into a message once its asker is between
// turns. Until then a wait can collect it instead, so it goes exactly one way. An
// interpreter would run it, and so has only the wait.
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
		// No limit refuses a reply. It still counts as a hop, so it starts no new chain.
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

// collect hands a reply to its asker's wait, or returns the message that has brought it.
func (b *board) collect(agent string, m *store.Message, now time.Time) (carrier string) {
	if m.From != agent {
		return ""
	}
	b.settle(m)
	if queued := b.open[m.Carrier]; queued != nil && queued.Status == types.StatusQueued && queued.Previous == "" {
		m.Carrier = ""
		b.note(m)
		b.end(queued, types.StatusCancelled, "a wait collected this reply", now)
	}
	return m.Carrier
}

// decide records a decision as a message that is done at once.
func (b *board) decide(request types.SendRequest, now time.Time) ([]*store.Message, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	m := &store.Message{Key: request.Key, Message: types.Message{
		From: request.From, To: "@all", Type: types.TypeDecision, Priority: request.Priority, Status: types.StatusDone, Text: request.Text,
	}}
	if cause := b.turnOf(request.From); cause != nil {
		m.Thread = cause.Thread
		m.Hops = cause.Hops
	}
	b.add(m, now)
	return []*store.Message{m}, nil
}

func (b *board) takers(id string) (names []string) {
	if at := slices.IndexFunc(b.owed, func(m *store.Message) bool { return m.ID == id }); at >= 0 {
		return []string{b.owed[at].From}
	}
	m := b.open[id]
	for _, member := range b.team.Members {
		if m != nil && (!m.Recalled || m.Corrected) && (m.Agent == member.Name || m.Agent == "" && m.Queue.Name == member.Role) {
			names = append(names, member.Name)
		}
	}
	return names
}

// deadlocks lets go, round by round, each agent all of whose messages have a
// taker that is not itself stuck. Whoever is left can only wait for each other.
func (b *board) deadlocks(agent string, waits map[string][]string) bool {
	stuck := maps.Clone(waits)
	unreachable := func(id string) bool {
		return b.open[id] != nil && b.recalled[id] == nil && !slices.ContainsFunc(b.takers(id), func(taker string) bool { return stuck[taker] == nil })
	}
	for size := -1; size != len(stuck); {
		size = len(stuck)
		maps.DeleteFunc(stuck, func(_ string, ids []string) bool { return !slices.ContainsFunc(ids, unreachable) })
	}
	return stuck[agent] != nil
}
