package task

import (
	"cmp"
	"fmt"
	"slices"

	"crux/internal/store"
	"crux/pkg/types"
)

// A task changes agents in three steps. It waits until its agent has stopped, what is left in that agent's
// worktree is committed on its branch, and it is queued for the next agent.

const (
	// maxHandOvers keeps a task from going round a role whose accounts never come back.
	maxHandOvers = 10
	// maxFailedAgents keeps a task that brings its agent down from doing so to a whole role.
	maxFailedAgents = 3
)

// handOverIfStuck moves a role's task away from an agent that cannot go on with it for long, and reports whether it did.
func (b *Board) handOverIfStuck(t *store.Task) bool {
	agent, _ := b.findMember(cmp.Or(t.NextAgent, t.Agent))
	reason := b.describeAbsence(t, agent)
	if reason == "" {
		return false
	}
	// A parked agent keeps the task, and its conversation, until another could start on it at once.
	next, ok := b.successor(t)
	if !ok || !agent.IsDown && !b.isAvailable(next, t) {
		return false
	}
	b.handOver(t, next.Name, reason)
	return true
}

// describeAbsence says why an agent cannot go on with a task for long, or returns "".
func (b *Board) describeAbsence(t *store.Task, agent Member) string {
	longest := b.Work.HandOverAfter
	switch {
	case agent.IsDown:
		return agent.Name + " is down"
	case longest == 0:
	case agent.hasMessageOf(t) && !agent.RetryingSince.IsZero() && b.now().Sub(agent.RetryingSince) > longest:
		return fmt.Sprintf("%s has been retrying a usage limit for over %s", agent.Name, longest)
	case !agent.IsWorking && agent.ParkedUntil.Sub(b.now()) > longest:
		return agent.Name + " is parked until " + agent.ParkedUntil.Local().Format("Jan 2 15:04")
	}
	return ""
}

// successor returns the agent that should take a task over: a free one if there is any.
func (b *Board) successor(t *store.Task) (Member, bool) {
	p := t.Progress
	_, isForOneAgent := b.findMember(t.To)
	if isForOneAgent || p.HandOvers >= maxHandOvers || len(p.FailedAgents) >= maxFailedAgents {
		return Member{}, false
	}
	others := slices.DeleteFunc(b.candidatesFor(t), func(m Member) bool {
		return m.Name == cmp.Or(t.NextAgent, t.Agent) || m.IsDown || slices.Contains(p.FailedAgents, m.Name)
	})
	if len(others) == 0 {
		return Member{}, false
	}
	at := slices.IndexFunc(others, func(m Member) bool { return b.isAvailable(m, t) })
	if at < 0 {
		at = slices.IndexFunc(others, func(m Member) bool { return !m.IsHeld && !m.IsOffline })
	}
	return others[max(at, 0)], true
}

// handOnOrFail gives up on a task's agent. problem says why.
func (b *Board) handOnOrFail(t *store.Task, problem string) {
	p := &t.Progress
	p.FailedAgents = append(p.FailedAgents, t.Agent)
	if next, ok := b.successor(t); ok {
		b.handOver(t, next.Name, problem)
		return
	}
	p.NeedsTextResent = true
	b.fail(t, problem)
}

func (b *Board) handOver(t *store.Task, next, reason string) {
	t.Progress.HandOvers++
	t.NextAgent = next
	b.logRemedy(t, types.RemedyHandOver, "it goes to "+next+", as "+reason)
	b.leaveAgent(t)
}

// leaveAgent stops the work of a task's agent on it, so that another can go on.
func (b *Board) leaveAgent(t *store.Task) {
	agent, _ := b.findMember(t.Agent)
	b.cancelTurn(t, agent)
	resetCutOffs(t)
	markCutOff(t, afterHandOver)
	if b.TaskInWorktree(t.Agent) == t {
		b.move(t, stepLeaving, types.TaskWaiting, "it leaves "+t.Agent+" once that has stopped")
	} else {
		b.move(t, stepQueued, types.TaskWaiting, "")
	}
}

// advanceLeaving queues a task again once its agent can no longer change its files.
func (b *Board) advanceLeaving(t *store.Task) {
	if b.hasAgentStopped(t) {
		b.move(t, stepQueued, types.TaskWaiting, "")
	}
}

// isPromisedToOther reports whether a task other than t is on its way to an agent, and about to arrive.
func (b *Board) isPromisedToOther(agent string, t *store.Task) bool {
	return slices.ContainsFunc(b.open, func(other *store.Task) bool {
		isMoving := other.Progress.Step == stepLeaving || other.Progress.Step == stepCollecting
		return other != t && other.NextAgent == agent && isMoving && other.WaitsFor == nil
	})
}

// Reassign gives a task to an agent or a role, with all of its work so far. text is for that agent, and may be "".
func (b *Board) Reassign(t *store.Task, who, to, text string) error {
	if err := checkNotLeftToParts(t); err != nil {
		return err
	}
	if problem := problemOf(types.PlannedTask{ID: t.ID, Text: t.Text, To: to}, b.addressableBy(who)); problem != "" {
		return types.Invalidf("the task %s %s", t.ID, problem)
	}
	agent, _ := b.findMember(t.Agent)
	isLeaving := t.Agent != "" && !canTakeTasksFor(agent.AgentConfig, to)
	switch t.Progress.Step {
	case stepQueued, stepPreparing, stepPrompting, stepListingWork, stepInTurn, stepLeaving:
		if err := b.checkRetryRequest(t, who, text); err != nil {
			return err
		}
		if !isLeaving && t.Progress.Step != stepQueued {
			return types.Invalidf("task %s is with %s already; name another agent", t.ID, t.Agent)
		}
		t.Progress.NextPrompt = cmp.Or(text, t.Progress.NextPrompt)
		countRetry(t, who)
		b.liftDeadline(t, who)
	default:
		if err := b.Retry(t, who, text); err != nil {
			return err
		}
	}
	t.To = to
	t.NextAgent = ""
	if isLeaving && t.Agent != "" { // the retry of a reverted task starts anew
		b.leaveAgent(t)
	} else {
		b.move(t, stepQueued, types.TaskWaiting, "")
	}
	return nil
}
