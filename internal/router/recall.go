package router

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"crux/internal/runner"
	"crux/internal/store"
	"crux/pkg/types"
)

// Recall is an attempt at a message that was withdrawn from a node, and on which the node has not yet reported.
//
// A node may be unreachable, and its agent may have answered long ago. So the agent is free for other messages
// at once, but only the node's report says how the attempt ended. Until then, the message is not tried again.
type Recall struct {
	Node string
	Job  runner.Job
}

func recallOf(m *store.Message) Recall { return Recall{Node: m.Node, Job: *jobOf(m)} }

// withdraw orders a runner to stop its work on a message. holder is the message's agent, or nil if that has left the team.
func (b *board) withdraw(m *store.Message, holder *member) {
	order := Order{Agent: m.Agent, Verb: Cancel, Message: m.ID}
	if m.Node != "" {
		m.IsRecalled = true
		b.recalled[m.ID] = m
		b.stageMessage(m)
		order.Recall = new(recallOf(m))
		if holder != nil {
			m.RecalledRole = holder.Role
			b.release(holder, m)
		}
	}
	b.orders = append(b.orders, order)
}

func (b *board) endRecall(m *store.Message) {
	m.IsRecalled = false
	m.RecalledRole = ""
	delete(b.recalled, m.ID)
	b.stageMessage(m)
}

// handleRecallReport applies a node's final report on a recalled attempt.
func (b *board) handleRecallReport(m *store.Message, report runner.Report, now time.Time) {
	by := &member{name: m.Agent, QueueState: store.QueueState{Role: m.RecalledRole}}
	b.endRecall(m)
	answered := report.Result == runner.Answered
	switch {
	case m.Status.IsOpen() && (answered || !m.IsCorrected):
		b.applyResult(m, by, report, now)
	case answered: // the cancel came too late: keep the reply, but fire no routes
		m.Reply = report.Reply
		m.Error = ""
		b.setStatus(m, types.StatusDone, now)
	}
}

func errRecalled(m *store.Message) error {
	return fmt.Errorf("node %s is offline, and may have done %s; retry it once the node is back, or after `crux node revoke %[1]s`",
		m.Node, m.ID)
}

// Recalls returns every recall on which a node has yet to report.
func (r *Router) Recalls() (recalls []Recall) {
	for _, m := range slices.SortedFunc(maps.Values(r.board.recalled), compareMessages) {
		recalls = append(recalls, recallOf(m))
	}
	return recalls
}

// RecalledFrom returns the node that has yet to report on a message, or "".
func (r *Router) RecalledFrom(id string) string {
	if m := r.board.recalled[id]; m != nil {
		return m.Node
	}
	return ""
}

// CountWaitingFor counts the messages that cannot make progress without a given node.
func (r *Router) CountWaitingFor(node string) (count int) {
	b := r.board
	for _, m := range b.recalled {
		if m.Node == node {
			count++
		}
	}
	hasAgentElsewhere := map[string]bool{} // by role
	for _, m := range b.members {
		hasAgentElsewhere[m.Role] = hasAgentElsewhere[m.Role] || m.node != node
		if m.node != node {
			continue
		}
		count += len(b.queues[store.Queue{Name: m.name}])
		if m.current != nil {
			count++
		}
	}
	for role, elsewhere := range hasAgentElsewhere {
		if !elsewhere {
			count += len(b.queues[store.Queue{Name: role, IsRole: true}])
		}
	}
	return count
}
