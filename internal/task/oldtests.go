package task

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A task that edits the tests passes its gates too easily, so they also run with the base's tests put back. If those
// fail, the task has a risk, and is merged only once a reviewer or a person has accepted that. A team with no
// reviewer has a stand-in: an agent of the author's role, in a new conversation.

const (
	// maxOldTestFiles limits the files that a task stores of such a run, as snapshots come by the thousand.
	maxOldTestFiles = 200
	// oldTestsBaseTrust is how long a pass of the base stands here, where it only adds a remark.
	oldTestsBaseTrust = 24 * time.Hour
)

// checkOldTests runs the base's tests on a change that has passed. It returns nil unless they fail.
func (j Job) checkOldTests(ctx context.Context, repo *worktree.Repo, change worktree.Change) (*types.OldTests, error) {
	// A revert takes tests out together with their code. That does not cover what an agent does to others.
	if j.task.Reverts != "" && j.task.Agent == "" {
		return nil, nil
	}
	exempt := slices.Concat(j.givenFiles, j.task.Progress.Revert.Files)
	task := worktreeTask(j.task)
	failure, err := repo.CheckOldTests(ctx, task, change, exempt, j.work)
	if err != nil || failure == nil {
		return nil, err
	}
	// A test that failed before is no excuse, since deleting it is the easiest way to pass. The reviewer is told.
	base, err := repo.JudgeBase(ctx, change.Start, task.IsConfined, worktree.Trust{Pass: oldTestsBaseTrust, Failure: baseTrust}, j.work)
	files := failure.Files[:min(len(failure.Files), maxOldTestFiles)]
	return &types.OldTests{Files: files, Gate: failure.Gate, Output: failure.Output, FailsOnBase: base.FailedGate == failure.Gate}, err
}

// recordOldTests stores what a check has found. An acceptance outlasts it only if no agent has worked on the task
// since, and the same tests fail.
func (b *Board) recordOldTests(t *store.Task, found *types.OldTests) {
	if found == nil {
		setOldTests(t, nil)
		return
	}
	next := *found
	next.Output = b.team.Redact(t.Agent, next.Output)
	known := t.OldTests
	isSameWork := t.Merging || t.Progress.IsMergeRequested
	if isSameWork && known != nil && known.Gate == next.Gate && slices.Equal(known.Files, next.Files) {
		next.AcceptedBy = known.AcceptedBy
	} else {
		b.logEvent(t, describeOldTests(next))
	}
	setOldTests(t, &next)
}

// setOldTests is the one place that changes the risk. It changes nothing in place, since jobs hold copies of the task.
func setOldTests(t *store.Task, failure *types.OldTests) {
	t.OldTests = failure
	t.Risks = slices.DeleteFunc(slices.Clone(t.Risks), func(risk types.Risk) bool { return risk == types.RiskOldTestsFail })
	if failure != nil {
		t.Risks = slices.Insert(t.Risks, 0, types.RiskOldTestsFail)
	}
}

// acceptOldTests records that someone who was told of the risk lets the task go on. It does nothing if there is none.
func (b *Board) acceptOldTests(t *store.Task, who string) {
	if t.OldTests == nil {
		return
	}
	accepted := *t.OldTests
	accepted.AcceptedBy = who
	setOldTests(t, &accepted)
	b.logEvent(t, who+" accepts that the base's tests fail on its code")
}

// needsAcceptance reports whether a task's old tests keep it out of the base. A pull request is accepted on the forge.
func (b *Board) needsAcceptance(t *store.Task) bool {
	return t.OldTests != nil && t.OldTests.AcceptedBy == "" && !b.Work.Tests.AllowChanges && !t.ByPR
}

// needsVerdict reports whether that acceptance has to come from a review, since no person will merge the task.
func (b *Board) needsVerdict(t *store.Task) bool {
	return b.needsAcceptance(t) && b.isMergeAutomatic(t)
}

// needsStandIn reports whether a task needs a verdict that none of the team's reviewers can give.
func (b *Board) needsStandIn(t *store.Task) bool {
	return b.needsVerdict(t) && len(b.teamReviewers(t)) == 0
}

// standIns returns the agents that may judge a task's old tests. The author comes first, since it is idle until
// then anyway. An agent whose conversation should be kept is asked only if there is no other.
func (b *Board) standIns(t *store.Task) []Member {
	author, _ := b.findMember(t.Agent)
	var all []Member
	for _, m := range b.team.Members() {
		switch {
		case m.IsInterpreter:
		case m.Name == author.Name:
			all = slices.Insert(all, 0, m)
		case m.Role == author.Role || m.Role == t.To:
			all = append(all, m)
		}
	}
	preferred := slices.DeleteFunc(slices.Clone(all), func(m Member) bool { return m.IsDown || b.keepsConversation(m) })
	if slices.ContainsFunc(preferred, func(m Member) bool { return !m.IsHeld && !m.IsOffline }) {
		return preferred
	}
	return all
}

// askAboutOldTests stops a task whose old tests no agent can judge.
func (b *Board) askAboutOldTests(t *store.Task) {
	w := &types.WaitsFor{
		Cause: types.WaitOldTests, Text: describeOldTests(*t.OldTests) + ", and no agent of the team can judge whether that is meant",
		Command: taskCommand("merge", t), Advice: mergeOrRetryAdvice(t), Person: true,
	}
	b.stopForPerson(t, types.TaskNeedsInput, w.String(), w)
}

func describeOldTests(failure types.OldTests) string {
	return fmt.Sprintf("the gate %q fails on its code without its changes to %s", failure.Gate, types.EscapeHidden(listAtMost(failure.Files, 3)))
}
