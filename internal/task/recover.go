package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A task outlives a turn that was cut off by a crash, a conversation that is too long, or a stall.
// Its agent is told to go on. If that keeps failing, the task is handed on, or fails.

// maxCutOffs is how many times in a row a task goes on with one agent after a crash or a full conversation.
const maxCutOffs = 3

// canRecoverFrom reports whether a task goes on after one of its messages has ended unanswered.
func canRecoverFrom(m types.Message, agent Member) bool {
	switch m.Failure {
	case types.FailureCrash, types.FailureStopped:
		return agent.Restart != types.RestartNever
	case types.FailureTooLong, types.FailureTimeout:
		return true
	}
	return m.Status == types.StatusUnconfirmed
}

// countCutOff counts a turn that was cut off, and reports whether the task may still go on with that agent.
func countCutOff(t *store.Task, m types.Message) (mayGoOn bool) {
	if m.Failure != types.FailureStopped { // a person's `crux down` says nothing about the task
		t.Progress.CutOffs++
	}
	return t.Progress.CutOffs <= maxCutOffs
}

func describeEnd(m types.Message) string {
	return fmt.Sprintf("its message %s ended as %s: %s", m.ID, m.Status, m.Error)
}

// recoverTurn has a task go on after its agent's turn has ended unanswered, or fails it.
func (b *Board) recoverTurn(t *store.Task, m types.Message) {
	p := &t.Progress
	agent, _ := b.findMember(t.Agent)
	// An error may be the agent's own, as an expired sign-in is. An interpreter's is its command's.
	mayBeTheAgents := m.Failure == types.FailureError || m.Failure == types.FailureAttempts
	switch {
	case mayBeTheAgents && !agent.IsInterpreter && agent.Restart != types.RestartNever:
		b.handOnOrFail(t, describeEnd(m))
	case !canRecoverFrom(m, agent):
		p.NeedsTextResent = true // the message may not have arrived, or the conversation may have ended with it
		b.fail(t, describeEnd(m))
	case !countCutOff(t, m):
		b.handOnOrFail(t, fmt.Sprintf("%s was cut off %d times in a row; %s", t.Agent, p.CutOffs, describeEnd(m)))
	case m.Failure == types.FailureTooLong:
		p.NeedsConversation = true
		b.logRemedy(t, types.RemedyConversation, "the conversation of "+t.Agent+" was too long, so it goes on in a new one")
		b.goOn(t, afterFullConversation)
	case m.Failure == types.FailureTimeout:
		b.logRemedy(t, types.RemedyContinue, t.Agent+" is told to go on: "+m.Error)
		b.goOn(t, afterTimeout)
	default:
		p.NeedsTextResent = p.NeedsTextResent || m.Status == types.StatusUnconfirmed
		b.logRemedy(t, types.RemedyContinue, t.Agent+" is told to go on: "+m.Error)
		b.goOn(t, afterExit)
	}
}

// goOn has the task's agent told, once it is ready, why its turn was cut off and that it should go on.
func (b *Board) goOn(t *store.Task, cutOff string) {
	markCutOff(t, cutOff)
	b.move(t, stepPrompting, types.TaskWorking, "its agent is told to go on")
}

// markCutOff records why a task's turn was cut off. Its work has to be listed anew.
func markCutOff(t *store.Task, cutOff string) {
	t.Progress.CutOff = cutOff
	t.Progress.WorkSoFar = ""
}

// recoverReview asks for a review again after it was cut off, or asks a person.
func (b *Board) recoverReview(t *store.Task, m types.Message) {
	reviewer, _ := b.findMember(m.Agent)
	if !canRecoverFrom(m, reviewer) || !countCutOff(t, m) {
		b.askPerson(t, fmt.Sprintf("its review %s ended as %s", m.ID, m.Status), mergeOrRetryAdvice(t), quote("The cause", m.Error))
		return
	}
	t.Progress.NeedsConversation = m.Failure == types.FailureTooLong
	b.logRemedy(t, types.RemedyContinue, "the review by "+m.Agent+" is asked for again: "+m.Error)
	b.repeatReview(t)
}

// repeatReview queues a review again, in place of one that gave no answer.
func (b *Board) repeatReview(t *store.Task) {
	t.Rounds--
	b.queueReview(t)
}

// resetCutOffs forgets the crashes and stalls of a task, once a turn has ended well or another agent has it.
func resetCutOffs(t *store.Task) {
	t.Progress.CutOffs = 0
	t.Progress.Stalls = 0
}

// listWork commits what the agent has left in its worktree, and lists the task's changes.
func (j Job) listWork(ctx context.Context, repo *worktree.Repo, ws workspace, r *Result) (err error) {
	r.committed, err = ws.CommitWork(ctx, worktreeTask(j.task), false, j.work)
	if _, isRefused := errors.AsType[worktree.RefusedError](err); isRefused {
		return nil // a crash can leave such files; the agent hears of them when it reports done
	}
	if err != nil || r.committed.Head == "" {
		return err
	}
	r.changedFiles, err = repo.ChangedFiles(ctx, r.committed.Change)
	return err
}

func (b *Board) handleWorkListed(t *store.Task, r Result) {
	p := &t.Progress
	p.StartCommit = cmp.Or(r.committed.Start, p.StartCommit)
	p.WorkSoFar = describeWork(p.StartCommit, r.changedFiles)
	for _, moved := range r.committed.MovedFiles {
		b.reportMovedFiles(t, moved)
	}
	b.move(t, stepPrompting, types.TaskWorking, t.Detail)
}
