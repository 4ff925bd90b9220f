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

func (b *board) pendingRepliesFor(agent string) (pending []*store.Message) {
	for _, m := range b.pendingReplies {
		if m.From == agent {
			pending = append(pending, m)
		}
	}
	return pending
}

func (b *board) awaited(agent string) []*store.Message {
	awaited := b.pendingRepliesFor(agent)
	for _, m := range b.open {
		if m.WantsReply && m.From == agent {
			awaited = append(awaited, m)
		}
	}
	slices.SortFunc(awaited, func(a, b *store.Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return awaited
}

// clearPendingReply records that a message's reply no longer has to reach its sender.
func (b *board) clearPendingReply(m *store.Message) {
	if m.IsReplyOwed {
		m.IsReplyOwed = false
		b.pendingReplies = slices.DeleteFunc(b.pendingReplies, func(other *store.Message) bool { return other.ID == m.ID })
		b.stageMessage(m)
	}
}

// sendPendingReplies queues a carrier for each pending reply whose asker is between turns. During a turn,
// the asker may still collect the reply with a wait. An interpreter gets no carrier, since it would execute it.
func (b *board) sendPendingReplies(now time.Time) {
	for _, m := range slices.Clone(b.pendingReplies) {
		asker := b.members[m.From]
		if asker != nil && (asker.freeOrder == 0 || asker.current != nil) {
			continue
		}
		b.clearPendingReply(m)
		if asker == nil || asker.isInterpreter {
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
		m.ReplyCarrier = carrier.ID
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
		return types.TruncateWith(m.Reply, types.MaxMessageSize-len(cut), cut)
	}
	return m.Reply
}

// collectReply cancels the carrier of a reply that its asker got from a wait. If that is too late, it returns the carrier's id.
func (b *board) collectReply(agent string, m *store.Message, now time.Time) (carrier string) {
	if m.From != agent {
		return ""
	}
	b.clearPendingReply(m)
	queued := b.open[m.ReplyCarrier]
	if queued != nil && queued.Status == types.StatusQueued && queued.PreviousAgent == "" {
		m.ReplyCarrier = ""
		b.stageMessage(m)
		b.finish(queued, types.StatusCancelled, "a wait collected this reply", now)
	}
	return m.ReplyCarrier
}
