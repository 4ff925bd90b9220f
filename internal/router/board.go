package router

import (
	"cmp"
	"slices"
	"time"

	"crux/internal/config"
	"crux/internal/runner"
	"crux/internal/store"
	"crux/pkg/types"
)

// Team is who can be addressed, and under which rules.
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

// Order is something for an agent's runner to do: Deliver, or else Cancel.
type Order struct {
	Agent   string
	Deliver *runner.Job
	// Cancel is the id of a message, or "" for a turn that serves none.
	Cancel string
	// Recall, if set, is for the hub in place of the Cancel.
	Recall *Recall
}

// board holds the rules for every message's fate. Its methods do no I/O: they
// take an event and the time, and note what to store and what to order.
type board struct {
	team    Team
	members map[string]*member
	// open holds the messages that have not ended; queues, the queued ones in order.
	open      map[string]*store.Message
	queues    map[store.Queue][]*store.Message
	openBytes int
	// owed holds the ended messages whose replies have yet to reach the agents that asked.
	owed []*store.Message
	// recalled holds the messages, open or ended, on which a node has yet to report.
	recalled map[string]*store.Message
	// looped holds the threads that a person has been told of.
	looped  map[string]bool
	lastSeq int64
	// freeings counts the times that any member became free.
	freeings uint64

	batch  store.Batch
	noted  map[*store.Message]bool
	orders []Order
}

type member struct {
	name, node string
	store.Standing
	canMessage []string
	// interpreter says that it runs what it is given.
	interpreter bool
	// spent says which budget holds it, if one does.
	spent string
	// reserved says what crux is doing in its worktree, if anything.
	reserved string
	// sends holds the times of its sends in the last minute; throttled, that of the last refused.
	sends     []time.Time
	throttled time.Time
	// current is the message that its runner has.
	current *store.Message
	// freeSince is the value of freeings when its runner last became free; 0 if it is not.
	freeSince uint64
}

func newBoard(snapshot store.Snapshot) *board {
	b := &board{
		members: map[string]*member{}, open: map[string]*store.Message{}, noted: map[*store.Message]bool{},
		queues: map[store.Queue][]*store.Message{}, lastSeq: snapshot.LastSeq, owed: snapshot.Owed, looped: map[string]bool{},
		recalled: map[string]*store.Message{},
	}
	for name, standing := range snapshot.Standings {
		b.members[name] = &member{name: name, Standing: standing}
	}
	for _, m := range snapshot.Open {
		b.track(m)
		if holder := b.members[m.Agent]; m.Status != types.StatusQueued && !m.Corrected && !m.Recalled && holder != nil {
			holder.current = m
		}
	}
	// One that is also owed is there twice, and must have one copy.
	for _, m := range slices.Concat(snapshot.Open, snapshot.Recalled, snapshot.Owed) {
		if m.Recalled {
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
		at, _ := slices.BinarySearchFunc(b.queues[m.Queue], m, compare)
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
	if at, queued := slices.BinarySearchFunc(b.queues[m.Queue], m, compare); queued {
		b.queues[m.Queue] = slices.Delete(b.queues[m.Queue], at, at+1)
	}
}

// compare orders a queue: by priority, then by arrival.
func compare(a, b *store.Message) int {
	rank := func(m *store.Message) int {
		if m.Now {
			return len(types.Priorities)
		}
		return slices.Index(types.Priorities, m.Priority)
	}
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Seq, b.Seq))
}

// add gives a new message its id and notes it.
func (b *board) add(m *store.Message, now time.Time) {
	b.lastSeq++
	m.Seq, m.ID, m.Created = b.lastSeq, store.ID(b.lastSeq), now
	m.Thread = cmp.Or(m.Thread, m.ID)
	b.batch.Added = append(b.batch.Added, m)
	b.noted[m] = true
	b.move(m, m.Status, now)
}

// move is the one place where a message's status changes.
func (b *board) move(m *store.Message, status types.Status, now time.Time) {
	b.untrack(m)
	if holder := b.members[m.Agent]; holder != nil && status != types.StatusDelivering && status != types.StatusDelivered {
		b.release(holder, m)
	}
	if m.Recalled && status == types.StatusDone { // with its correction
		b.endRecall(m)
	}
	m.Status = status
	m.Updated = now
	if status == types.StatusQueued {
		m.Agent = m.Queue.Name
		m.Corrected = false
		if m.Queue.Role {
			m.Agent = ""
		}
	}
	if status.Open() {
		b.track(m)
	}
	b.note(m)
	b.log(types.Event{Kind: types.EventMessage, ID: m.ID, Status: status, Agent: m.Agent, Detail: m.Error}, now)
}

// release frees a member of a message, if it has that one.
func (b *board) release(holder *member, m *store.Message) {
	if holder.current != m {
		return
	}
	holder.current = nil
	if holder.freeSince > 0 { // its runner was too quick to be seen busy
		b.free(holder)
	}
	if holder.Interrupted {
		holder.Interrupted = false
		b.keep(holder)
	}
}

// requeue puts a message back, unless its queue has lost its last member meanwhile.
func (b *board) requeue(m *store.Message, now time.Time) {
	if b.served(m.Queue) {
		b.move(m, types.StatusQueued, now)
	} else {
		b.abandon(m, now)
	}
}

func (b *board) served(queue store.Queue) bool {
	return queue.Role && b.staffed(queue.Name) || !queue.Role && b.members[queue.Name] != nil
}

func (b *board) abandon(m *store.Message, now time.Time) {
	b.end(m, types.StatusFailed, "nobody with the address "+m.To+" is in the team any more", now)
}

func (b *board) staffed(role string) bool {
	return slices.ContainsFunc(b.team.Members, func(m Member) bool { return m.Role == role })
}

// end gives a message its last status, and the same to the one that it corrects.
func (b *board) end(m *store.Message, status types.Status, problem string, now time.Time) {
	m.Error = problem
	b.move(m, status, now)
	if m.Asks && b.members[m.From] != nil {
		m.Owed = true
		b.owed = append(b.owed, m)
	}
	if corrected := b.open[m.Corrects]; corrected != nil && corrected.Corrected {
		corrected.Reply = m.Reply
		b.end(corrected, status, problem, now)
	}
}

func (b *board) note(m *store.Message) {
	if !b.noted[m] {
		b.batch.Changed = append(b.batch.Changed, m)
		b.noted[m] = true
	}
}

// keep notes a member's standing.
func (b *board) keep(m *member) { b.setStanding(m.name, &m.Standing) }

func (b *board) setStanding(name string, standing *store.Standing) {
	if b.batch.Standings == nil {
		b.batch.Standings = map[string]*store.Standing{}
	}
	b.batch.Standings[name] = standing
}

func (b *board) log(event types.Event, now time.Time) {
	event.Time = now
	b.batch.Events = append(b.batch.Events, event)
}

func (b *board) notice(cause types.NoticeCause, agent, id, text string, now time.Time) {
	b.log(types.Event{Kind: types.EventNotice, Cause: cause, Agent: agent, ID: id, Detail: text}, now)
}

// take returns what has been noted since the last call.
func (b *board) take() (store.Batch, []Order) {
	batch, orders := b.batch, b.orders
	b.batch = store.Batch{}
	b.orders = nil
	clear(b.noted)
	return batch, orders
}
