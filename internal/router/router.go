// Package router decides what happens to every message: which agent gets it, when, and what its reply causes.
//
// Start with router.go. Callers stage any number of changes on a Router. Commit stores them in one
// transaction, and only then returns the orders for the runners.
//
// The rules are methods of board (board.go), the router's in-memory state, and do no I/O:
//
//   - send.go queues a new message, and dispatch.go gives queued messages to free agents.
//   - report.go handles the end of a turn, and account.go a usage limit that several agents share.
//   - route.go and replies.go pass a reply on: along a route, or back to the agent that asked.
//   - control.go has cancel, retry, pause and resume, and team.go a change of the team.
//   - recall.go withdraws a message from an agent on a node.
//
// An agent is "held" while it gets no new message, and "parked" while it is held until a known time,
// after a usage limit or a network error. To test a rule, add a transcript to testdata; see TestTranscripts.
package router

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"crux/internal/redact"
	"crux/internal/runner"
	"crux/internal/store"
	"crux/pkg/types"
)

// Router is a board with a store behind it. It is not safe for concurrent use.
type Router struct {
	store *store.Store
	board *board
	now   func() time.Time
	// isStale is true if a commit failed and the board could not be reloaded, so that it is ahead of the store.
	isStale bool
}

// Open returns a router that continues from the state in the store.
func Open(st *store.Store, team Team, now func() time.Time) (*Router, error) {
	r := &Router{store: st, now: now, board: &board{team: team}}
	return r, r.reload()
}

// reload rebuilds the board from the store. Of the state that is never stored, it keeps
// which agents are free, their budget holds and their recent sends.
func (r *Router) reload() error {
	snapshot, err := r.store.Snapshot()
	r.isStale = err != nil
	if err != nil {
		return err
	}
	old := r.board
	r.board = newBoard(snapshot)
	r.board.setTeam(old.team, r.now())
	r.board.freeCounter = old.freeCounter
	for name, m := range r.board.members {
		if before := old.members[name]; before != nil {
			m.freeOrder = before.freeOrder
			m.budgetHold = before.budgetHold
			m.recentSends = before.recentSends
		}
	}
	return nil
}

// Commit gives queued messages to free agents and stores everything that was staged. It returns
// the orders for the runners and the events that it logged. If it fails, the staged changes are discarded.
func (r *Router) Commit() ([]Order, []types.Event, error) {
	if r.isStale {
		return nil, nil, cmp.Or(r.reload(), errors.New("the store could not be read"))
	}
	r.board.dispatch(r.now())
	batch, orders := r.board.takeStaged()
	if batch.IsEmpty() {
		return orders, nil, nil
	}
	for i := range batch.Events {
		event := &batch.Events[i]
		if event.Detail != "" {
			event.Detail = redact.Command(event.Detail, os.Environ())
		}
	}
	if err := r.store.Commit(&batch); err != nil {
		_ = r.reload() // if this fails too, the next commit reports it
		return nil, nil, err
	}
	return orders, batch.Events, nil
}

// Send stages a request and returns its messages, of which a broadcast has several.
// If the sender has used the request's key before, Send returns the messages of that earlier request.
func (r *Router) Send(request types.SendRequest) ([]types.Message, error) {
	sent, err := r.findByKey(request)
	if err != nil {
		return nil, err
	}
	if len(sent) > 0 && (sent[0].To != request.To || sent[0].Text != request.Text) {
		return nil, types.Invalidf("the key %q was used for another message, %s; give each message its own", request.Key, sent[0].ID)
	}
	if len(sent) == 0 {
		sent, err = r.board.send(outgoing{SendRequest: request}, r.board.currentMessage(request.From), r.now())
	}
	return ToPublic(sent), err
}

// findByKey returns the messages, staged or stored, that the request's sender has sent with its key.
func (r *Router) findByKey(request types.SendRequest) (sent []*store.Message, err error) {
	if request.Key == "" {
		return nil, nil
	}
	for _, m := range r.board.batch.Added {
		if m.Key == request.Key && m.From == request.From {
			sent = append(sent, m)
		}
	}
	if sent != nil {
		return sent, nil
	}
	return r.store.MessagesByKey(request.From, request.Key)
}

// ToPublic strips messages of their routing state, for clients.
func ToPublic(messages []*store.Message) []types.Message {
	public := make([]types.Message, len(messages))
	for i, m := range messages {
		public[i] = m.Message
	}
	return public
}

// Cancel stages the cancellation of a message.
func (r *Router) Cancel(id string) (types.Message, error) { return r.change(id, r.board.cancel) }

// Retry stages another attempt at a message that ended without an answer.
func (r *Router) Retry(id string) (types.Message, error) { return r.change(id, r.board.retry) }

func (r *Router) change(id string, apply func(*store.Message, time.Time) error) (types.Message, error) {
	m, err := r.find(id)
	if err != nil {
		return types.Message{}, err
	}
	err = apply(m, r.now())
	return m.Message, err
}

// find returns the board's copy of a message if it has one, which may be ahead of the store's.
func (r *Router) find(id string) (*store.Message, error) {
	if m := cmp.Or(r.board.open[id], r.board.recalled[id]); m != nil {
		return m, nil
	}
	for _, m := range slices.Concat(r.board.pendingReplies, r.board.batch.Added, r.board.batch.Changed) {
		if m.ID == id {
			return m, nil
		}
	}
	return r.store.Message(id)
}

// CollectReply records that an agent got the reply to its message by waiting for it, so that the reply
// is not also sent as a message. If it has been sent already, CollectReply returns that message's id.
func (r *Router) CollectReply(agent, id string) (carrier string, err error) {
	m, err := r.find(id)
	if err != nil {
		return "", err
	}
	return r.board.collectReply(agent, m, r.now()), nil
}

// RecordDecision stages a decision, which is stored as a message but delivered to nobody.
func (r *Router) RecordDecision(request types.SendRequest) (types.Message, error) {
	sent, err := r.findByKey(request)
	if err != nil {
		return types.Message{}, err
	}
	if len(sent) > 0 {
		return sent[0].Message, nil
	}
	return r.board.recordDecision(request, r.now())
}

// Awaited returns the messages that an agent has sent and whose replies it has not received yet.
func (r *Router) Awaited(agent string) []types.Message { return ToPublic(r.board.awaited(agent)) }

// SetBudgetHold holds an agent's queue because a budget is spent. An empty reason lifts the hold.
func (r *Router) SetBudgetHold(agent, reason string) {
	if m := r.board.members[agent]; m != nil {
		m.budgetHold = reason
	}
}

// SetTeam stages a change of members, routes or limits.
func (r *Router) SetTeam(team Team) { r.board.setTeam(team, r.now()) }

// SetFree records whether an agent could take a message now.
func (r *Router) SetFree(agent string, free bool) { r.board.setFree(agent, free) }

// SetInterpreter records whether an agent executes its input, as a shell does.
func (r *Router) SetInterpreter(agent string, interpreter bool) {
	if m := r.board.members[agent]; m != nil {
		m.isInterpreter = interpreter
	}
}

// Report stages a runner's report on a job.
func (r *Router) Report(agent string, report runner.Report) {
	r.board.handleReport(agent, report, r.now())
}

// OwnTurn stages a turn that a person typed.
func (r *Router) OwnTurn(agent string, turn runner.PersonTurn) {
	stored, err := r.findByKey(types.SendRequest{From: types.User, Key: turn.Key})
	// If the store cannot be read, logging the turn twice is better than losing it.
	if len(stored) == 0 && !errors.Is(err, store.ErrPruned) {
		r.board.logOwnTurn(agent, turn, r.now())
	}
}

// Log stages an event.
func (r *Router) Log(event types.Event) { r.board.log(event, r.now()) }

// Pause stages a hold on a member's queue.
func (r *Router) Pause(agent string) { r.board.pause(agent) }

// Resume stages the end of every hold on a member's queue.
func (r *Router) Resume(agent string) { r.board.resume(agent, r.now()) }
