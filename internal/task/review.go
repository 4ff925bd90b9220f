package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// A review takes three steps: the task waits for a free reviewer, its commit is checked out for that
// reviewer, and the reviewer is asked. A reviewer has one review at a time.

// needsReview reports whether a task that has passed its gates goes to a reviewer. A person's merge replaces that.
func (b *Board) needsReview(t *store.Task) bool {
	return b.Work.Review != "" && !t.Progress.IsMergeRequested && !isAlreadyPushed(t) || b.needsVerdict(t)
}

// reviewers returns the agents that may review a task.
func (b *Board) reviewers(t *store.Task) []Member {
	if b.needsStandIn(t) {
		return b.standIns(t)
	}
	return b.teamReviewers(t)
}

// teamReviewers returns those that the team file names for that.
func (b *Board) teamReviewers(t *store.Task) []Member {
	return slices.DeleteFunc(slices.Clone(b.team.Members()), func(m Member) bool {
		isAddressed := m.Name == b.Work.Review || m.Role == b.Work.Review
		return b.Work.Review == "" || !isAddressed || m.Name == t.Agent || m.IsInterpreter
	})
}

// taskReviewedBy returns the task that an agent reviews or is about to, or nil.
func (b *Board) taskReviewedBy(agent string) *store.Task {
	for _, t := range b.open {
		if t.Reviewer == agent && (t.Progress.Step == stepPreparingReview || t.Progress.Step == stepInReview) {
			return t
		}
	}
	return nil
}

// ReviewFolderTask returns the id of the task in whose review checkout an agent should run now, or "".
func (b *Board) ReviewFolderTask(agent string) string {
	t := b.taskReviewedBy(agent)
	if t != nil && t.Progress.Step == stepInReview && t.Progress.WasReviewerReset {
		return t.ID
	}
	return ""
}

// HasReviewFor reports whether any task waits for a review that this agent could give.
func (b *Board) HasReviewFor(agent string) bool {
	return slices.ContainsFunc(b.open, func(t *store.Task) bool {
		return t.Progress.Step == stepReviewQueued && b.canReview(agent, t)
	})
}

func (b *Board) canReview(agent string, t *store.Task) bool {
	if t.Progress.Step == stepInReview && t.Progress.IsStandInReview { // only the one in a new conversation
		return agent == t.Reviewer
	}
	return slices.ContainsFunc(b.reviewers(t), func(m Member) bool { return m.Name == agent })
}

// isBetweenTurns reports whether an agent's conversation can be replaced now.
func (b *Board) isBetweenTurns(m Member) bool {
	own := b.TaskInWorktree(m.Name)
	return m.isFree() && (own == nil || own.Progress.Step != stepInTurn)
}

func (b *Board) freeReviewer(t *store.Task) (Member, bool) {
	for _, m := range b.reviewers(t) {
		if b.isBetweenTurns(m) && b.taskReviewedBy(m.Name) == nil {
			return m, true
		}
	}
	return Member{}, false
}

func (b *Board) queueReview(t *store.Task) {
	t.Reviewer = b.Work.Review
	if b.needsStandIn(t) {
		if standIns := b.standIns(t); len(standIns) > 0 {
			t.Reviewer = standIns[0].Name
		}
	}
	b.move(t, stepReviewQueued, types.TaskReview, "waits for a free "+cmp.Or(t.Reviewer, t.To))
	b.setWait(t, &types.WaitsFor{Cause: types.WaitAgent, Text: t.Detail})
}

func (b *Board) assignReview(t *store.Task) {
	reviewer, isFree := b.freeReviewer(t)
	switch {
	case !b.needsReview(t): // a reload has turned reviews off
		b.markPassed(t)
	case b.isPastDeadline(t):
		b.waitForRun(t)
	case len(b.reviewers(t)) == 0 && b.needsVerdict(t):
		b.askAboutOldTests(t)
	case len(b.reviewers(t)) == 0:
		reason := "nobody but its author or an interpreter has the address " + b.Work.Review + " to review it"
		b.askPerson(t, reason, mergeOrRetryAdvice(t), "")
	case isFree:
		t.Reviewer = reviewer.Name
		t.Progress.ReviewNode = reviewer.Node
		b.move(t, stepPreparingReview, types.TaskReview, "")
	}
}

// askReview sends the reviewer its prompt, once the commit is checked out in dir. If the reviewer has
// changed or become busy meanwhile, it queues the review again.
func (b *Board) askReview(t *store.Task, dir, diff string) {
	reviewer, isMember := b.findMember(t.Reviewer)
	isUnchanged := isMember && b.canReview(t.Reviewer, t) && reviewer.Node == t.Progress.ReviewNode
	if !isUnchanged || !b.isBetweenTurns(reviewer) {
		b.queueReview(t)
		return
	}
	t.Progress.IsStandInReview = b.needsStandIn(t)
	isFresh := !b.keepsConversation(reviewer) || t.Progress.NeedsConversation || t.Progress.IsStandInReview
	if !b.sendMessage(t, reviewer.Name, reviewPrompt(t, reviewer, dir, diff), isFresh) {
		return
	}
	t.Progress.WasReviewerReset = isFresh
	if isFresh {
		if own := b.lastInWorktree[reviewer.Name]; own != nil {
			own.Progress.AgentHasContext = false
			b.team.Save(own)
		}
	}
	t.Progress.WasReminded = false
	t.Rounds++
	b.move(t, stepInReview, types.TaskReview, "")
}

// keepsConversation reports whether an agent would lose something by a new conversation.
func (b *Board) keepsConversation(m Member) bool { return m.KeepContext || b.hasAddedOpenTasks(m.Name) }

// hasAddedOpenTasks reports whether an agent has added tasks that have not ended. Its conversation then
// holds the plan, and must be kept.
func (b *Board) hasAddedOpenTasks(agent string) bool {
	return slices.ContainsFunc(b.tasks, func(t *store.Task) bool { return t.From == agent && t.Parent == "" && !t.Status.HasEnded() })
}

// advanceReview moves a task on once its reviewer's turn has ended.
func (b *Board) advanceReview(t *store.Task) {
	m, hasEnded := b.team.EndedMessage(t.Progress.AwaitedMessage)
	if !hasEnded {
		b.handOverReview(t)
		return
	}
	if m.Status != types.StatusDone {
		b.recoverReview(t, m)
		return
	}
	resetCutOffs(t)
	reviewer, _ := b.findMember(m.Agent)
	notes := types.Truncate(strings.TrimSpace(t.Progress.ReportedNote+"\n"+m.Reply), maxNoteBytes)
	verdict := parseVerdict(t.Progress.ReportedStatus, m.Reply)
	b.logReview(t, m, verdict, notes)
	isUnclearPass := verdict == "" && (t.Progress.ReportedStatus == reportPass || claimsPass(m.Reply))
	switch {
	case verdict == reportPass:
		b.handleReviewPassed(t, m.Agent)
	case isUnclearPass && !t.Progress.WasReminded && !reviewer.IsRegexPlugin:
		// What reads like an objection may describe the code before the change. Ask once more before
		// waiting for a person, who may be asleep.
		t.Progress.WasReminded = true
		b.sendMessage(t, m.Agent, verdictReminder, false)
	case verdict == "":
		b.askPerson(t, m.Agent+" gave no verdict", mergeOrRetryAdvice(t), quote("It said", notes))
	case b.isInterpreter(t.Agent):
		b.askPerson(t, m.Agent+" asks for changes", mergeOrRetryAdvice(t), quote("It said", notes))
	case t.Rounds >= b.Work.Rounds:
		reason := fmt.Sprintf("%s still asks for changes after %d reviews", m.Agent, t.Rounds)
		b.askPerson(t, reason, mergeOrRetryAdvice(t), quote("It said", notes))
	default:
		t.Progress.RequestedChanges = notes
		t.Progress.NextPrompt = changesPrompt(t, m.Agent, notes)
		t.Progress.HeadCommit = ""
		b.move(t, stepQueued, types.TaskWorking, "") // the worktree must be put back on the task's branch
	}
}

// handleReviewPassed moves a task on. Its work cannot change during a review, so the reviewer was told of any risk.
func (b *Board) handleReviewPassed(t *store.Task, reviewer string) {
	t.Progress.RequestedChanges = ""
	b.acceptOldTests(t, reviewer)
	if t.Progress.IsStandInReview { // it answered one question, which replaces no review that the team file asks for
		b.handlePassed(t)
	} else {
		b.markPassed(t)
	}
}

// changesPrompt tells a task's agent what its reviewer asks for.
func changesPrompt(t *store.Task, reviewer, notes string) string {
	if t.Progress.IsStandInReview {
		return fmt.Sprintf("crux adds: this cannot be merged yet, as %s. A reviewer asks for changes:\n%s", describeOldTests(*t.OldTests), notes)
	}
	return fmt.Sprintf("crux adds: your teammate %q has reviewed this, and asks for changes:\n%s", reviewer, notes)
}

// handOverReview takes a review away from a reviewer that is at a usage limit or has exited, if another one is free.
func (b *Board) handOverReview(t *store.Task) {
	reviewer, _ := b.findMember(t.Reviewer)
	isParked := !reviewer.ParkedUntil.IsZero() && reviewer.IsIdle
	if !isParked && b.describeAbsence(t, reviewer) == "" {
		return
	}
	if next, isFree := b.freeReviewer(t); isFree && t.Progress.HandOvers < maxHandOvers {
		t.Progress.HandOvers++
		b.cancelTurn(t, reviewer)
		b.logRemedy(t, types.RemedyHandOver, "its review goes to "+next.Name+", as "+reviewer.Name+" cannot go on")
		b.repeatReview(t)
	}
}
