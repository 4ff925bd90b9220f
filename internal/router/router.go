// Package router decides the fate of every message: who gets it, when, and what
// its reply causes.
//
// The rules are methods of board and do no I/O. Router puts the store behind
// them: callers stage any number of steps, and Commit stores them together and
// only then hands out what to do.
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

// Router is used by one goroutine at a time.
type Router struct {
	store *store.Store
	board *board
	now   func() time.Time
	// stale says that the board is ahead of the store and could not be reloaded.
	stale bool
}

// Open resumes from what the store holds.
func Open(st *store.Store, team Team, now func() time.Time) (*Router, error) {
	r := &Router{store: st, now: now, board: &board{team: team}}
	return r, r.reload()
}

// reload drops all that is not stored, apart from who is free.
func (r *Router) reload() error {
	snapshot, err := r.store.Snapshot()
	r.stale = err != nil
	if r.stale {
		return err
	}
	old := r.board
	r.board = newBoard(snapshot)
	r.board.setTeam(old.team, r.now())
	r.board.freeings = old.freeings
	for name, m := range r.board.members {
		if before := old.members[name]; before != nil {
			m.freeSince = before.freeSince
			m.spent = before.spent
			m.sends = before.sends
		}
	}
	return nil
}

// Commit hands waiting messages to free agents, stores all that was staged, and
// returns the orders for runners and the events that it logged. If it fails,
// nothing that was staged has happened.
func (r *Router) Commit() ([]Order, []types.Event, error) {
	if r.stale {
		return nil, nil, cmp.Or(r.reload(), errors.New("the store could not be read"))
	}
	r.board.dispatch(r.now())
	batch, orders := r.board.take()
	if batch.Empty() {
		return orders, nil, nil
	}
	for i := range batch.Events {
		if event := &batch.Events[i]; event.Detail != "" {
			event.Detail = redact.Command(event.Detail, os.Environ())
		}
	}
	if err := r.store.Commit(&batch); err != nil {
		_ = r.reload() // a failure shows at the next commit
		return nil, nil, err
	}
	return orders, batch.Events, nil
}

// Send stages a request, and returns its messages: several for a broadcast. A
// key that the sender has used before gives the messages of that send.
func (r *Router) Send(request types.SendRequest) ([]types.Message, error) {
	sent, err := r.keyed(request)
	if err != nil {
		return nil, err
	}
	if len(sent) > 0 && (sent[0].To != request.To || sent[0].Text != request.Text) {
		return nil, types.Invalidf("the key %q was used for another message, %s; give each message its own", request.Key, sent[0].ID)
	}
	if len(sent) == 0 {
		sent, err = r.board.send(outgoing{SendRequest: request}, r.board.turnOf(request.From), r.now())
	}
	return Public(sent), err
}

func (r *Router) keyed(request types.SendRequest) (sent []*store.Message, err error) {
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
	return r.store.Keyed(request.From, request.Key)
}

// Public returns messages as clients see them.
func Public(messages []*store.Message) []types.Message {
	public := make([]types.Message, len(messages))
	for i, m := range messages {
		public[i] = m.Message
	}
	return public
}

// Cancel stages the end of a message.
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
	for _, m := range slices.Concat(r.board.owed, r.board.batch.Added, r.board.batch.Changed) {
		if m.ID == id {
			return m, nil
		}
	}
	return r.store.Message(id)
}

// Collect stages that an agent has the reply to its message from a wait, so that
// no message brings it. If one already has, Collect returns that one's id.
func (r *Router) Collect(agent, id string) (carrier string, err error) {
	m, err := r.find(id)
	if err != nil {
		return "", err
	}
	return r.board.collect(agent, m, r.now()), nil
}

// Decide stages the record of a decision, which is delivered to nobody.
func (r *Router) Decide(request types.SendRequest) (types.Message, error) {
	sent, err := r.keyed(request)
	if err == nil && len(sent) == 0 {
		sent, err = r.board.decide(request, r.now())
	}
	if err != nil {
		return types.Message{}, err
	}
	return sent[0].Message, nil
}

// Deadlocks reports whether an agent could never stop waiting, given the ids of
// the messages that each agent waits for.
func (r *Router) Deadlocks(agent string, waits map[string][]string) bool {
	return r.board.deadlocks(agent, waits)
}

// Awaited returns the messages of an agent's whose replies it has yet to get.
func (r *Router) Awaited(agent string) []types.Message { return Public(r.board.awaited(agent)) }

// SetSpent holds a member's queue for a budget, or with "" lets it go.
func (r *Router) SetSpent(agent, reason string) {
	if m := r.board.members[agent]; m != nil {
		m.spent = reason
	}
}

// SetTeam stages a change of members, routes or limits.
func (r *Router) SetTeam(team Team) { r.board.setTeam(team, r.now()) }

// SetFree records whether an agent could take a message now.
func (r *Router) SetFree(agent string, free bool) { r.board.setFree(agent, free) }

// SetInterpreter says whether a member runs what it is given, as a shell does.
func (r *Router) SetInterpreter(agent string, interpreter bool) {
	if m := r.board.members[agent]; m != nil {
		m.interpreter = interpreter
	}
}

// Report stages a runner's news of a job.
func (r *Router) Report(agent string, report runner.Report) { r.board.report(agent, report, r.now()) }

// OwnTurn stages a turn that a person typed.
func (r *Router) OwnTurn(agent string, turn runner.OwnTurn) {
	told, err := r.keyed(types.SendRequest{From: types.User, Key: turn.Key})
	if len(told) == 0 && !errors.Is(err, store.ErrPruned) { // if in doubt, twice is better than never
		r.board.ownTurn(agent, turn, r.now())
	}
}

// Log stages an event.
func (r *Router) Log(event types.Event) { r.board.log(event, r.now()) }

// Pause stages a hold on a member's queue.
func (r *Router) Pause(agent string) { r.board.pause(agent) }

// Resume stages the end of every hold on a member's queue.
func (r *Router) Resume(agent string) { r.board.resume(agent, r.now()) }

// Renew stages that a member starts a new conversation, which ends a hold for the last one's length.
func (r *Router) Renew(agent string) { r.board.renew(agent) }
