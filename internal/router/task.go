package router

import (
	"slices"

	"crux/internal/store"
	"crux/pkg/types"
)

// This file has the methods that tasks use. A task talks to its agents through messages, and is stored in the same commits.

// TaskMessage is a message that crux sends in someone's name, as a route does.
type TaskMessage struct {
	From, To, Text string
	// Thread is the thread that the message joins, or "" for a new one.
	Thread string
	// IsAwaited is true if a task waits for the message. StartsConversation is as in store.Routing.
	IsAwaited, StartsConversation bool
}

// SendFor stages a task's message. Its hop count starts at zero.
func (r *Router) SendFor(m TaskMessage) (types.Message, error) {
	request := outgoing{SendRequest: types.SendRequest{From: m.From, To: m.To, Text: m.Text}, isRouted: true}
	sent, err := r.board.send(request, &store.Message{Message: types.Message{Thread: m.Thread, Hops: -1}}, r.now())
	if err != nil {
		return types.Message{}, err
	}
	sent[0].IsForTask = m.IsAwaited
	sent[0].StartsConversation = m.StartsConversation
	return sent[0].Message, nil
}

// FinalMessage returns a message and true once it has ended. A message that is done counts
// as ended only when its agent has also received the replies to all that it asked in the same thread.
func (r *Router) FinalMessage(id string) (types.Message, bool) {
	if r.board.open[id] != nil {
		return types.Message{}, false
	}
	m, err := r.find(id)
	if err != nil {
		return types.Message{}, false
	}
	if m.Status != types.StatusDone {
		return m.Message, true
	}
	awaitsReply := slices.ContainsFunc(r.UnfinishedInThread(m.Thread), func(other *store.Message) bool {
		return other.WantsReply && other.From == m.Agent || other.ReplyTo != "" && other.Agent == m.Agent
	})
	return m.Message, !awaitsReply
}

// IsQueued reports whether a message waits for its agent to take it.
func (r *Router) IsQueued(id string) bool {
	m := r.board.open[id]
	return m != nil && m.Status == types.StatusQueued
}

// Reserve holds an agent's queue while crux works in its worktree. An empty reason lifts the hold.
func (r *Router) Reserve(agent, reason string) {
	if m := r.board.members[agent]; m != nil {
		m.reservedFor = reason
	}
}

// StageTask adds a task to the next commit, which stores it as it is by then.
func (r *Router) StageTask(task *store.Task) {
	r.board.batch.Tasks = append(r.board.batch.Tasks, task)
}
