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

var errMaxHops = errors.New("has reached max_hops")

// outgoing is a send request, with the details that only the router adds.
type outgoing struct {
	types.SendRequest
	// isRouted is true if crux sends the message in the agent's name, so that can_message and max_rate do not apply.
	isRouted bool
	// pendingReplies are messages whose senders get this text as their reply anyway, and so get no copy.
	pendingReplies []*store.Message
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
	isFromAgent := sender != nil && !request.isRouted
	if isFromAgent {
		queues, err = b.checkSender(sender, queues, now)
		if err != nil {
			return nil, err
		}
	}
	for _, m := range request.pendingReplies {
		queues = slices.DeleteFunc(queues, func(queue store.Queue) bool {
			return queue == store.Queue{Name: m.From} || queue == store.Queue{Name: b.members[m.From].Role, IsRole: true}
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
		err := fmt.Errorf("the chain of messages from %s %w (%d), so it stops here", cause.Thread, errMaxHops, limit)
		if !b.reportedLoops[cause.Thread] {
			b.reportedLoops[cause.Thread] = true
			b.notice(types.CauseLoop, request.From, cause.ID, err.Error(), now)
		}
		return nil, err
	}
	if err := b.checkCapacity(len(queues), request.Text); err != nil {
		return nil, err
	}
	var sent []*store.Message
	for _, queue := range queues {
		m := &store.Message{Message: template, Key: request.Key, Routing: store.Routing{Queue: queue, IsUrgent: request.Now}}
		if isFromAgent {
			m.WantsReply = request.Type == types.TypeTask
			sender.recentSends = append(sender.recentSends, now)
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
func (b *board) checkCapacity(copies int, text string) error {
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
	b.applyCorrection(holder)
	b.orders = append(b.orders, Order{Agent: holder.name, Verb: Cancel})
	holder.Interrupted = false
	b.stageMember(holder)
}

// applyCorrection withdraws a member's current message if a correction is next in its queue. A message
// that is still being typed is left to arrive first: otherwise the agent would never see what is corrected.
func (b *board) applyCorrection(holder *member) {
	running := holder.current
	if running == nil || running.Status != types.StatusDelivered {
		return
	}
	if next := b.nextMessage(holder); next != nil && next.IsUrgent {
		running.IsCorrected = true
		next.CorrectsID = running.ID
		holder.current = nil
		holder.Interrupted = false
		b.stageMessage(running)
		b.stageMessage(next)
		b.stageMember(holder)
		b.withdraw(running, holder)
	}
}

// resolve turns an address into queues. With direct, it refuses an address that would give a role's shared queue.
func (b *board) resolve(address, sender string, direct bool) ([]store.Queue, error) {
	if b.members[address] != nil {
		return []store.Queue{{Name: address}}, nil
	}
	role, broadcast := strings.CutPrefix(address, "@")
	// A model writes prose, which an interpreter would execute. So a model's @all leaves interpreters out.
	isProse := b.members[sender] != nil && !b.members[sender].isInterpreter
	var queues []store.Queue
	for _, m := range b.team.Members {
		matches := m.Role == role
		if broadcast {
			inAll := role == "all" && (!isProse || !b.members[m.Name].isInterpreter)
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
		return nil, types.Invalidf("nobody has the address %q; %s", address, b.addressHint())
	case broadcast || direct && len(queues) == 1:
		return queues, nil
	case direct:
		return nil, types.Invalidf("the role %s has several members; name the agent to interrupt", role)
	}
	return []store.Queue{{Name: role, IsRole: true}}, nil
}

func (b *board) addressHint() string {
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

// currentMessage returns the message that an agent is working on, if any.
func (b *board) currentMessage(agent string) *store.Message {
	if m := b.members[agent]; m != nil {
		return m.current
	}
	return nil
}

// checkSender applies an agent's can_message and max_rate to a send, and returns the queues that it may address.
func (b *board) checkSender(sender *member, queues []store.Queue, now time.Time) ([]store.Queue, error) {
	queues = slices.DeleteFunc(queues, func(queue store.Queue) bool {
		role := queue.Name
		if !queue.IsRole {
			role = b.members[queue.Name].Role
		}
		return sender.canMessage != nil && !slices.Contains(sender.canMessage, role)
	})
	if len(queues) == 0 {
		return nil, fmt.Errorf("can_message lets %s address only the roles [%s]", sender.name, strings.Join(sender.canMessage, ", "))
	}
	sender.recentSends = slices.DeleteFunc(sender.recentSends, func(sent time.Time) bool { return now.Sub(sent) >= time.Minute })
	// One broadcast always fits, however large the team.
	limit := b.team.Limits.MaxRate
	if limit > 0 && len(sender.recentSends) > 0 && len(sender.recentSends)+len(queues) > limit {
		err := fmt.Errorf("%s has reached max_rate (%d messages a minute), so this one was not sent; try again later", sender.name, limit)
		if now.Sub(sender.throttledAt) > time.Minute {
			b.notice(types.CauseLoop, sender.name, "", err.Error(), now)
		}
		sender.throttledAt = now
		return nil, err
	}
	return queues, nil
}

// recordDecision stores a decision as a message that is done at once.
func (b *board) recordDecision(request types.SendRequest, now time.Time) (types.Message, error) {
	if err := request.Check(); err != nil {
		return types.Message{}, err
	}
	m := &store.Message{Key: request.Key, Message: types.Message{
		From: request.From, To: "@all", Type: types.TypeDecision, Priority: request.Priority, Status: types.StatusDone, Text: request.Text,
	}}
	if cause := b.currentMessage(request.From); cause != nil {
		m.Thread = cause.Thread
		m.Hops = cause.Hops
	}
	b.add(m, now)
	return m.Message, nil
}
