package router

import (
	"slices"

	"crux/internal/store"
	"crux/pkg/types"
)

// This file has what tasks need of the router: they ride on its messages and its commits.

// SendFor stages a message that crux sends in someone's name, as a route does. It
// starts a new chain, in a thread if one is given.
func (r *Router) SendFor(from, to, text, thread string) (types.Message, error) {
	request := outgoing{SendRequest: types.SendRequest{From: from, To: to, Text: text}, routed: true}
	sent, err := r.board.send(request, &store.Message{Message: types.Message{Thread: thread, Hops: -1}}, r.now())
	if err != nil {
		return types.Message{}, err
	}
	return sent[0].Message, nil
}

// Ended returns a message once it has ended and, if it is done, once its agent has
// had the replies to all that it asked in the same thread.
func (r *Router) Ended(id string) (types.Message, bool) {
	if r.board.open[id] != nil {
		return types.Message{}, false
	}
	m, err := r.find(id)
	if err != nil {
		return types.Message{}, false
	}
	return m.Message, m.Status != types.StatusDone || !slices.ContainsFunc(r.Thread(m.Thread), func(other *store.Message) bool {
		return other.Asks && other.From == m.Agent || other.ReplyTo != "" && other.Agent == m.Agent
	})
}

// Reserve holds a member's queue for a reason that passes by itself, or with "" lets it go.
func (r *Router) Reserve(agent, reason string) {
	if m := r.board.members[agent]; m != nil {
		m.reserved = reason
	}
}

// Keep stages a task as it will be at the commit.
func (r *Router) Keep(task *store.Task) {
	r.board.batch.Tasks = append(r.board.batch.Tasks, task)
}
