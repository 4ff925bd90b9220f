package router

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// maxOpenBytes bounds the text of all open messages, which is held in memory.
const maxOpenBytes = 256 << 20

var errHops = errors.New("has reached max_hops")

// outgoing is a send request, with the details that only the router adds.
type outgoing struct {
	types.SendRequest
	// isRouted is true if crux sends the message in the agent's name, so that can_message and max_rate do not apply.
	routed bool
	// pendingReplies are messages whose senders get this text as their reply anyway, and so get no copy.
	owed []*store.Message
}

// send queues a copy of a request in each queue that its address names.
// cause is the message whose turn or reply led to the request, if any.
func (b *board) send(request outgoing, cause *store.Message, now time.Time) ([]*store.Message, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	queues, err := b.resolve(request.To, request.From, request.Now)
	if err != nil {
		return nil, err
	}
	sender := b.members[request.From]
	isFromAgent := sender != nil && !request.routed
	if isFromAgent {
		queues, err = b.permit(sender, queues, now)
		if err != nil {
			return nil, err
		}
	}
	for _, m := range request.owed {
		queues = slices.DeleteFunc(queues, func(queue store.Queue) bool {
			return queue == store.Queue{Name: m.From} || queue == store.Queue{Name: b.members[m.From].Role, Role: true}
		})
	}
	if len(queues) == 0 {
		return nil, nil
	}
	template := types.Message{
		From: request.From, To: request.To, Text: request.Text, Type: request.Type,
		Priority: request.Priority, Raw: request.Raw, Status: types.StatusQueued,
	}
	if cause != nil {
		template.Thread = cause.Thread
		template.Hops = cause.Hops + 1
	}
	if limit := b.team.Limits.MaxHops; template.Hops > limit {
		err := fmt.Errorf("the chain of messages from %s %w (%d), so it stops here", cause.Thread, errHops, limit)
		if !b.looped[cause.Thread] {
			b.looped[cause.Thread] = true
			b.notice(types.CauseLoop, request.From, cause.ID, err.Error(), now)
		}
		return nil, err
	}
	if err := b.room(len(queues), request.Text); err != nil {
		return nil, err
	}
	var sent []*store.Message
	for _, queue := range queues {
		m := &store.Message{Message: template, Key: request.Key, Routing: store.Routing{Queue: queue, Now: request.Now}}
		if isFromAgent {
			m.Asks = request.Type == types.TypeTask
			sender.sends = append(sender.sends, now)
		}
		b.add(m, now)
		if request.Now {
			b.interrupt(b.members[queue.Name])
		}
		sent = append(sent, m)
	}
	return sent, nil
}

// checkCapacity returns an error if the queue has no room for that many copies of a text.
func (b *board) room(copies int, text string) error {
	if limit := b.team.Limits.MaxQueue; len(b.open)+copies > limit {
		return fmt.Errorf("the queue is full at %d open messages; wait, cancel some, or raise limits.max_queue", limit)
	}
	if b.openBytes+copies*len(text) > maxOpenBytes {
		return fmt.Errorf("the queue is full at %d MiB of open messages; wait, or cancel some", maxOpenBytes>>20)
	}
	return nil
}

// interrupt stops a member's turn for a correction (`crux send --now`), even a turn that a person typed.
func (b *board) interrupt(holder *member) {
	b.correct(holder)
	b.orders = append(b.orders, Order{Agent: holder.name})
	holder.Interrupted = false
	b.keep(holder)
}

// applyCorrection withdraws a member's current message if a correction is next in its queue. A message
// that is still being typed is left to arrive first: otherwise the agent would never see what is corrected.
func (b *board) correct(holder *member) {
	running := holder.current
	if running == nil || running.Status != types.StatusDelivered {
		return
	}
	if next := b.next(holder); next != nil && next.Now {
		running.Corrected = true
		next.Corrects = running.ID
		holder.current = nil
		holder.Interrupted = false
		b.note(running)
		b.note(next)
		b.keep(holder)
		b.takeBack(running, holder)
	}
}

// resolve turns an address into queues. With direct, it refuses an address that would give a role's shared queue.
func (b *board) resolve(address, sender string, direct bool) ([]store.Queue, error) {
	if b.members[address] != nil {
		return []store.Queue{{Name: address}}, nil
	}
	role, broadcast := strings.CutPrefix(address, "@")
	// A model writes prose, which an interpreter would execute. So a model's @all leaves interpreters out.
	isProse := b.members[sender] != nil && !b.members[sender].interpreter
	var queues []store.Queue
	for _, m := range b.team.Members {
		matches := m.Role == role
		if broadcast {
			inAll := role == "all" && (!isProse || !b.members[m.Name].interpreter)
			matches = m.Name != sender && (matches || inAll)
		}
		if matches {
			queues = append(queues, store.Queue{Name: m.Name})
		}
	}
	switch {
	case len(queues) == 0 && address == "@all" && isProse && len(b.members) > 1:
		return nil, types.Invalidf("@all leaves out shells and REPLs, which is everyone else here; send a command to one by its name or role")
	case len(queues) == 0:
		return nil, types.Invalidf("nobody has the address %q; %s", address, b.addresses())
	case broadcast || direct && len(queues) == 1:
		return queues, nil
	case direct:
		return nil, types.Invalidf("the role %s has several members; name the agent to interrupt", role)
	}
	return []store.Queue{{Name: role, Role: true}}, nil
}

func (b *board) addresses() string {
	var names []string
	for _, m := range b.team.Members {
		names = append(names, m.Name, m.Role)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 0 {
		return "the team has no agents"
	}
	return "use one of " + strings.Join(names, ", ") + ", or @ROLE or @all"
}
