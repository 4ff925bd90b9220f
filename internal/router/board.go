package router

import (
	"cmp"
	"slices"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// Team is the agents that can be addressed, with the routes and limits that apply to them.
type Team struct {
	Members []Member
	Routes  []config.Route
	Limits  config.Limits
}

// Member is one agent of a Team.
type Member struct {
	Name, Role string
	// Account, Node and CanMessage are as in types.AgentConfig.
	Account, Node string
	CanMessage    []string
}

// board is the router's in-memory state. Its methods are the routing rules. They do no I/O:
// each takes an event and the time, and stages what to store and what to order.
type board struct {
	team    Team
	members map[string]*member
	// open holds the messages that have not ended, by id. openBytes is the size of their texts.
	open      map[string]*store.Message
	openBytes int
	// queues holds the open messages that are queued, in the order of delivery.
	queues map[store.Queue][]*store.Message
	// pendingReplies holds the ended messages whose replies have not yet reached the agents that sent them.
	pendingReplies []*store.Message
	// recalled holds the messages, open or ended, that were withdrawn from a node which has not yet reported on them.
	recalled map[string]*store.Message
	// reportedLoops holds the threads for which a max_hops notice has been logged.
	reportedLoops map[string]bool
	lastSeq       int64
	// freeCounter goes up each time that a member becomes free. See member.freeOrder.
	freeCounter uint64

	// batch and orders are staged for the next commit. staged holds the messages that are in batch.
	batch  store.Batch
	staged map[*store.Message]bool
	orders []Order
}

// member is the router's state of one agent. Only the embedded struct is stored.
type member struct {
	name, node string
	store.QueueState
	canMessage []string
	// isInterpreter is true if the agent executes its input, as a shell does.
	isInterpreter bool
	// budgetHold describes the spent budget that holds the queue, if any.
	budgetHold string
	// reservedFor describes what crux is doing in the agent's worktree, if anything.
	reservedFor string
	// recentSends holds the times of the agent's sends in the last minute. throttledAt is when max_rate last refused one.
	recentSends []time.Time
	throttledAt time.Time
	// current is the message that the agent's runner is working on.
	current *store.Message
	// freeOrder is the value of board.freeCounter when the agent last became free, or 0 while it is busy.
	freeOrder uint64
}

func newBoard(snapshot store.Snapshot) *board {
	b := &board{
		members:        map[string]*member{},
		open:           map[string]*store.Message{},
		queues:         map[store.Queue][]*store.Message{},
		pendingReplies: snapshot.Owed,
		recalled:       map[string]*store.Message{},
		reportedLoops:  map[string]bool{},
		lastSeq:        snapshot.LastSeq,
		staged:         map[*store.Message]bool{},
	}
	for name, state := range snapshot.QueueStates {
		b.members[name] = &member{name: name, QueueState: state}
	}
	for _, m := range snapshot.Open {
		b.track(m)
		isRunning := m.Status != types.StatusQueued && !m.IsCorrected && !m.IsRecalled
		if holder := b.members[m.Agent]; holder != nil && isRunning {
			holder.current = m
		}
	}
	// A recalled message can be in two of these lists, as two copies. The copy in the later list
	// wins, so that recalled and pendingReplies share one pointer.
	for _, m := range slices.Concat(snapshot.Open, snapshot.Recalled, snapshot.Owed) {
		if m.IsRecalled {
			b.recalled[m.ID] = m
		}
	}
	return b
}

// track puts an open message on the board.
func (b *board) track(m *store.Message) {
	b.open[m.ID] = m
	b.openBytes += len(m.Text)
	if m.Status == types.StatusQueued {
		at, _ := slices.BinarySearchFunc(b.queues[m.Queue], m, compareMessages)
		b.queues[m.Queue] = slices.Insert(b.queues[m.Queue], at, m)
	}
}

// untrack takes a message off the board, if it is there.
func (b *board) untrack(m *store.Message) {
	if b.open[m.ID] == nil {
		return
	}
	delete(b.open, m.ID)
	b.openBytes -= len(m.Text)
	if at, queued := slices.BinarySearchFunc(b.queues[m.Queue], m, compareMessages); queued {
		b.queues[m.Queue] = slices.Delete(b.queues[m.Queue], at, at+1)
	}
}

// compareMessages orders a queue: urgent messages first, then by priority, then by arrival.
func compareMessages(a, b *store.Message) int {
	rank := func(m *store.Message) int {
		if m.IsUrgent {
			return len(types.Priorities)
		}
		return slices.Index(types.Priorities, m.Priority)
	}
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Seq, b.Seq))
}

// add gives a new message its id and stages it.
func (b *board) add(m *store.Message, now time.Time) {
	b.lastSeq++
	m.Seq = b.lastSeq
	m.ID = store.MessageID(b.lastSeq)
	m.Created = now
	m.Thread = cmp.Or(m.Thread, m.ID)
	b.batch.Added = append(b.batch.Added, m)
	b.staged[m] = true
	b.setStatus(m, m.Status, now)
}

// setStatus is the only place where a message's status changes.
func (b *board) setStatus(m *store.Message, status types.Status, now time.Time) {
	b.untrack(m)
	isRunning := status == types.StatusDelivering || status == types.StatusDelivered
	if holder := b.members[m.Agent]; holder != nil && !isRunning {
		b.release(holder, m)
	}
	if m.IsRecalled && status == types.StatusDone { // its correction was answered
		b.endRecall(m)
	}
	m.Status = status
	m.Updated = now
	if status == types.StatusQueued {
		m.Agent = m.Queue.Name
		m.IsCorrected = false
		if m.Queue.IsRole {
			m.Agent = ""
		}
	}
	if status.IsOpen() {
		b.track(m)
	}
	b.stageMessage(m)
	b.log(types.Event{Kind: types.EventMessage, ID: m.ID, Status: status, Agent: m.Agent, Detail: m.Error}, now)
}

// release clears a member's current message, if that is m.
func (b *board) release(holder *member, m *store.Message) {
	if holder.current != m {
		return
	}
	holder.current = nil
	if holder.freeOrder > 0 { // the turn was so short that the runner never reported being busy
		b.markFree(holder)
	}
	if holder.Interrupted {
		holder.Interrupted = false
		b.stageMember(holder)
	}
}

// requeue puts a message back in its queue, or fails it if no agent reads that queue any more.
func (b *board) requeue(m *store.Message, now time.Time) {
	if b.hasRecipient(m.Queue) {
		b.setStatus(m, types.StatusQueued, now)
	} else {
		b.failUndeliverable(m, now)
	}
}

func (b *board) hasRecipient(queue store.Queue) bool {
	if queue.IsRole {
		return b.hasRole(queue.Name)
	}
	return b.members[queue.Name] != nil
}

func (b *board) failUndeliverable(m *store.Message, now time.Time) {
	b.fail(m, types.FailureNoRecipient, "nobody with the address "+m.To+" is in the team any more", now)
}

func (b *board) hasRole(role string) bool {
	return slices.ContainsFunc(b.team.Members, func(m Member) bool { return m.Role == role })
}

func (b *board) fail(m *store.Message, failure types.Failure, problem string, now time.Time) {
	m.Failure = failure
	b.finish(m, types.StatusFailed, problem, now)
}

// finish gives a message its final status. If it is a correction, the message that it corrects gets the same.
func (b *board) finish(m *store.Message, status types.Status, problem string, now time.Time) {
	m.Error = problem
	b.setStatus(m, status, now)
	if m.WantsReply && b.members[m.From] != nil {
		m.IsReplyOwed = true
		b.pendingReplies = append(b.pendingReplies, m)
	}
	if corrected := b.open[m.CorrectsID]; corrected != nil && corrected.IsCorrected {
		corrected.Reply = m.Reply
		corrected.Failure = m.Failure
		b.finish(corrected, status, problem, now)
	}
}

// stageMessage adds a changed message to the next commit.
func (b *board) stageMessage(m *store.Message) {
	if !b.staged[m] {
		b.batch.Changed = append(b.batch.Changed, m)
		b.staged[m] = true
	}
}

// stageMember adds a member's queue state to the next commit.
func (b *board) stageMember(m *member) { b.stageQueueState(m.name, &m.QueueState) }

// stageQueueState is stageMember by name. A nil state deletes the stored one.
func (b *board) stageQueueState(name string, state *store.QueueState) {
	if b.batch.QueueStates == nil {
		b.batch.QueueStates = map[string]*store.QueueState{}
	}
	b.batch.QueueStates[name] = state
}

func (b *board) log(event types.Event, now time.Time) {
	event.Time = now
	b.batch.Events = append(b.batch.Events, event)
}

func (b *board) notice(cause types.NoticeCause, agent, id, text string, now time.Time) {
	b.log(types.Event{Kind: types.EventNotice, Cause: cause, Agent: agent, ID: id, Detail: text}, now)
}

// takeStaged returns what has been staged since the last call, and clears it.
func (b *board) takeStaged() (store.Batch, []Order) {
	batch, orders := b.batch, b.orders
	b.batch = store.Batch{}
	b.orders = nil
	clear(b.staged)
	return batch, orders
}
