package task

import (
	"fmt"

	"crux/internal/store"
	"crux/pkg/types"
)

// A runner reports each time that its agent has gone for stall_timeout without progress. If that holds up
// a task, the turn is interrupted; the next time, the agent is restarted; then the task is handed on or fails.

// stallsToGiveUp is the stall at which a task gives up on an agent.
const stallsToGiveUp = 3

// handleStall takes the next remedy for a task whose agent or reviewer has newly stalled.
func (b *Board) handleStall(t *store.Task) {
	p := &t.Progress
	name := t.Agent
	if p.Step == stepInReview {
		name = t.Reviewer
	}
	agent, _ := b.findMember(name)
	if agent.StalledAt.IsZero() || agent.StalledAt.Equal(p.HandledStall) || !isTaskStall(t, agent) {
		return
	}
	p.HandledStall = agent.StalledAt
	p.Stalls++
	b.cancelTurn(t, agent)
	problem := fmt.Sprintf("%s showed no progress for %s", name, agent.StallTimeout)
	// A reviewer has nothing to lose by a restart, and an agent that a task is leaving was interrupted already.
	isInterruptEnough := p.Stalls == 1 && p.Step != stepInReview && p.Step != stepLeaving
	isRestarted := !isInterruptEnough && agent.Restart != types.RestartNever
	if isRestarted {
		b.team.Restart(name)
		b.logRemedy(t, types.RemedyRestart, problem+", and is restarted")
	} else if p.Stalls == 1 {
		b.logRemedy(t, types.RemedyInterrupt, problem+", and is interrupted")
	}
	hasRemedy := p.Stalls < stallsToGiveUp && (isRestarted || p.Stalls == 1)
	switch {
	case p.Step == stepLeaving && hasRemedy:
		b.team.Save(t)
	case p.Step == stepLeaving:
		b.fail(t, problem+", and does not stop")
	case p.Step == stepInReview && hasRemedy:
		b.repeatReview(t)
	case p.Step == stepInReview:
		b.askPerson(t, "its review stalled again: "+problem, mergeOrRetryAdvice(t), "")
	case agent.IsInterpreter && agent.Restart == types.RestartNever: // going on would run its command again
		b.fail(t, problem)
	case hasRemedy:
		b.goOn(t, fmt.Sprintf(afterStall, agent.StallTimeout))
	default:
		b.handOnOrFail(t, fmt.Sprintf("it stalled %d times: %s", p.Stalls, problem))
	}
}

// isTaskStall reports whether an agent's stall is a task's to deal with. That of a plain message's turn,
// or of one that a person typed, is not.
func isTaskStall(t *store.Task, agent Member) bool {
	switch {
	case agent.Message.ID != "":
		return agent.hasMessageOf(t)
	case agent.IsWorking: // still in the turn that the task has cancelled
		return t.Progress.CutOff != ""
	}
	return true // it does not become ready
}

// cancelTurn cancels the messages through which an agent works on a task, or is about to.
func (b *Board) cancelTurn(t *store.Task, agent Member) {
	p := &t.Progress
	if p.Step != stepInTurn && p.Step != stepInReview {
		return
	}
	isInHand := agent.hasMessageOf(t)
	if p.Step == stepInTurn && (!isInHand || agent.Message.Status != types.StatusDelivered) {
		p.AgentHasContext = false // the prompt may never have arrived
	}
	if isInHand && agent.Message.ID != p.AwaitedMessage { // such as a teammate's reply
		b.team.CancelMessage(agent.Message.ID)
	}
	b.team.CancelMessage(p.AwaitedMessage)
}
