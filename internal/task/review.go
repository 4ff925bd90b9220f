package task

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// A review takes three steps. The task waits for a reviewer who is free, its commit is
// checked out for that one, and the reviewer is asked. One reviewer has one review at a time.

// reviewers returns who may review a task.
func (b *Board) reviewers(t *store.Task) []Member {
	return slices.DeleteFunc(slices.Clone(b.team.Members()), func(m Member) bool {
		return m.Name == t.Agent || m.Interpreter || m.Name != b.Work.Review && m.Role != b.Work.Review
	})
}

// taskReviewedBy returns the task that an agent reviews or is about to, or nil.
func (b *Board) taskReviewedBy(agent string) *store.Task {
	for _, t := range b.open {
		if t.Reviewer == agent && (t.Progress.Step == stepCheckingOut || t.Progress.Step == stepInReview) {
			return t
		}
	}
	return nil
}

// InReviewFolder returns the id of the task for whose review an agent is to run in the
// checkout of its commit, or "".
func (b *Board) InReviewFolder(agent string) string {
	if t := b.taskReviewedBy(agent); t != nil && t.Progress.Step == stepInReview && t.Progress.FreshReview {
		return t.ID
	}
	return ""
}

// AwaitsReviewer reports that some task waits for a review which this agent could give.
func (b *Board) AwaitsReviewer(agent string) bool {
	return slices.ContainsFunc(b.open, func(t *store.Task) bool {
		return t.Progress.Step == stepReviewQueued && b.canReview(agent, t)
	})
}

func (b *Board) canReview(agent string, t *store.Task) bool {
	return slices.ContainsFunc(b.reviewers(t), func(m Member) bool { return m.Name == agent })
}

// isBetweenTurns reports an agent whose conversation may end now.
func (b *Board) isBetweenTurns(m Member) bool {
	own := b.Held(m.Name)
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
	b.move(t, stepReviewQueued, types.TaskReview, "waits for a free "+b.Work.Review)
	b.setWait(t, &types.WaitsFor{Cause: types.WaitAgent, Text: t.Detail})
}

func (b *Board) assignReview(t *store.Task) {
	reviewer, isFree := b.freeReviewer(t)
	switch {
	case b.Work.Review == "": // a reload has taken it out
		b.markPassed(t)
	case len(b.reviewers(t)) == 0:
		b.askPerson(t, "nobody but its author or an interpreter has the address "+b.Work.Review+" to review it", mergeOrRetryAdvice(t), "")
	case isFree:
		t.Reviewer = reviewer.Name
		t.Progress.ReviewNode = reviewer.Node
		b.move(t, stepCheckingOut, types.TaskReview, "")
	}
}

// askReview follows the checkout, in dir, of the commit that passed the gates.
func (b *Board) askReview(t *store.Task, dir, diff string) {
	reviewer, isMember := b.findMember(t.Reviewer)
	if !isMember || reviewer.Interpreter || reviewer.Node != t.Progress.ReviewNode || !b.isBetweenTurns(reviewer) {
		b.queueReview(t)
		return
	}
	if !b.sendMessage(t, reviewer.Name, reviewPrompt(t, reviewer, dir, diff)) {
		return
	}
	t.Progress.FreshReview = !reviewer.KeepContext && !b.hasAddedOpenTasks(reviewer.Name)
	if t.Progress.FreshReview {
		b.team.Forget(reviewer.Name)
		if own := b.lastInWorktree[reviewer.Name]; own != nil {
			own.Progress.Knows = false
			b.team.Keep(own)
		}
	}
	t.Progress.Reminded = false
	t.Rounds++
	b.move(t, stepInReview, types.TaskReview, "")
}

// hasAddedOpenTasks reports an agent with tasks of its own under way, whose conversation holds the plan.
func (b *Board) hasAddedOpenTasks(agent string) bool {
	return slices.ContainsFunc(b.tasks, func(t *store.Task) bool { return t.From == agent && !t.Status.Ended() })
}

func (b *Board) advanceReview(t *store.Task) {
	m, hasEnded := b.team.Ended(t.Progress.Message)
	if !hasEnded {
		b.handOverReview(t)
		return
	}
	reviewer, _ := b.findMember(m.Agent)
	notes := types.Truncate(strings.TrimSpace(t.Progress.Note+"\n"+m.Reply), maxNoteBytes)
	switch verdict := parseVerdict(t.Progress.Word, m.Reply); {
	case m.Status != types.StatusDone:
		b.askPerson(t, fmt.Sprintf("its review %s ended as %s", m.ID, m.Status), mergeOrRetryAdvice(t), quote("The cause", m.Error))
	case verdict == reportPass:
		t.Progress.Objections = ""
		b.markPassed(t)
	case verdict == "" && (t.Progress.Word == reportPass || claimsPass(m.Reply)) && !t.Progress.Reminded && !reviewer.Plain:
		// Its words may be about the code before the change, and a person may be asleep.
		t.Progress.Reminded = true
		b.sendMessage(t, m.Agent, verdictReminder)
	case verdict == "":
		b.askPerson(t, m.Agent+" gave no verdict", mergeOrRetryAdvice(t), quote("It said", notes))
	case b.isInterpreter(t.Agent):
		b.askPerson(t, m.Agent+" asks for changes", mergeOrRetryAdvice(t), quote("It said", notes))
	case t.Rounds >= b.Work.Rounds:
		b.askPerson(t, fmt.Sprintf("%s still asks for changes after %d reviews", m.Agent, t.Rounds), mergeOrRetryAdvice(t), quote("It said", notes))
	default:
		t.Progress.Objections = notes
		t.Progress.Next = fmt.Sprintf("crux adds: your teammate %q has reviewed this, and asks for changes:\n%s", m.Agent, notes)
		t.Progress.Head = ""
		b.move(t, stepQueued, types.TaskWorking, "") // its worktree has left the branch
	}
}

// handOverReview takes a review from one whom a usage limit has stopped, if another is free.
func (b *Board) handOverReview(t *store.Task) {
	reviewer, _ := b.findMember(t.Reviewer)
	if !reviewer.Parked || !reviewer.Idle {
		return
	}
	if _, isFree := b.freeReviewer(t); isFree {
		b.team.Cancel(t.Progress.Message)
		t.Rounds--
		b.queueReview(t)
	}
}
