package task

import (
	"slices"

	"crux/internal/store"
	"crux/pkg/types"
)

// When an agent is moved to another machine, its task follows it. If the old machine is a node that is
// away, the task goes on from the last commit that the hub has. Any later work stays on the node.

// afterMove is what an agent is told of that.
const afterMove = "You were moved to another machine. Your latest work on this task may have stayed on the old one: " +
	"see what is missing, and do that again."

// Node is what the hub knows of a node.
type Node struct {
	// IsAway is true if it is offline, and the hub is not just waiting for it after its own start.
	IsAway bool
	// Agents names those that may still be running on it.
	Agents []string
}

// hasMoved reports whether an agent is in the team, but not on a given node. The node "" is the hub.
func (b *Board) hasMoved(agent, node string) bool {
	m, isMember := b.findMember(agent)
	return isMember && m.Node != node
}

// hasLeftAwayNode reports whether a task's worktree is on a node that is away, and its agent is elsewhere.
func (b *Board) hasLeftAwayNode(t *store.Task) bool {
	node := t.Progress.Node
	return node != "" && b.hasMoved(t.Agent, node) && b.team.Node(node).IsAway
}

// followMove keeps a task from waiting for the machine that its agent or its reviewer has left.
func (b *Board) followMove(t *store.Task) {
	p := &t.Progress
	switch p.Step {
	case stepInTurn:
		if b.hasMoved(t.Agent, p.Node) {
			b.leaveTurn(t)
		}
	case stepPreparing, stepListingWork, stepRunningGates:
		// A job that does not wait for the node has what it needs, and may be running the gates.
		if t.WaitsFor != nil && t.WaitsFor.Cause == types.WaitNode && b.hasLeftAwayNode(t) {
			b.move(t, stepQueued, types.TaskWaiting, "")
		}
	case stepCollecting:
		if b.hasLeftAwayNode(t) {
			b.leaveWorkOnNode(t)
		}
	case stepPreparingReview:
		if b.hasMoved(t.Reviewer, p.ReviewNode) {
			b.queueReview(t)
		}
	case stepInReview:
		if b.hasMoved(t.Reviewer, p.ReviewNode) {
			b.team.CancelMessage(p.AwaitedMessage)
			b.logRemedy(t, types.RemedyContinue, "the review by "+t.Reviewer+" is asked for again, as that was moved to another machine")
			b.repeatReview(t)
		}
	}
}

// leaveTurn gives up a turn whose agent has moved. Its prompt may still be queued, and must not reach the new worktree.
func (b *Board) leaveTurn(t *store.Task) {
	agent, _ := b.findMember(t.Agent)
	b.cancelTurn(t, agent)
	problem := t.Agent + " was moved to another machine"
	if agent.Restart == types.RestartNever {
		b.fail(t, problem+" during its turn, which may be partly done")
		return
	}
	markCutOff(t, afterExit)
	b.logRemedy(t, types.RemedyContinue, problem+", and is told to go on there")
	b.move(t, stepLeaving, types.TaskWaiting, "it leaves the old worktree once "+t.Agent+" has stopped there")
}

// hasAgentStopped reports whether a task need no longer wait for its agent to stop working in its worktree.
func (b *Board) hasAgentStopped(t *store.Task) bool {
	if !b.hasMoved(t.Agent, t.Progress.Node) {
		agent, _ := b.findMember(t.Agent)
		return !agent.IsWorking
	}
	node := b.team.Node(t.Progress.Node)
	return node.IsAway || !slices.Contains(node.Agents, t.Agent)
}

// leaveWorkOnNode queues a task again without what only its old node has, and names that as left out.
func (b *Board) leaveWorkOnNode(t *store.Task) {
	p := &t.Progress
	p.IsWorkCollected = true
	if p.AwaitedMessage != "" { // otherwise its agent has not had a turn
		reason := "any work that node " + p.Node + " had not sent yet; it stays there, in the worktree of " + t.Agent + " or on " + t.Branch
		left := types.LeftOut{Path: "./", Reason: reason}
		if !slices.Contains(p.LeftBehind, left) {
			p.LeftBehind = append(p.LeftBehind, left)
			t.LeftOut = append(slices.Clone(t.LeftOut), left)
		}
		if !p.IsMergeRequested {
			markCutOff(t, afterMove)
			p.LeftOutTurns = max(p.LeftOutTurns, 1) // afterMove tells of it, so it needs no turn of its own
		}
	}
	b.logRemedy(t, types.RemedyContinue, "it goes on from the last commit that the hub has, as node "+p.Node+" is offline")
	b.move(t, stepQueued, types.TaskWaiting, "")
}
