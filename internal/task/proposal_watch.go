package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crux/internal/store"
	"crux/internal/task/forge"
	"crux/pkg/types"
)

// A person may merge or close a pull request whatever its task is doing, so a look at it is no step of the task.
// The pull requests are looked at one after another, as the forges ask of their clients.

// isWatched reports whether a task has a pull request to look at, or may have one to close.
func isWatched(t *store.Task) bool {
	p := &t.Progress.Proposal
	return p.IsOpen && (p.Number != 0 || p.IsClosing)
}

// advanceProposals has the pull requests of ended tasks closed, and lets each proposed task follow its parent.
func (b *Board) advanceProposals() {
	for _, t := range b.tasks {
		if !t.ByPR {
			continue
		}
		p := &t.Progress.Proposal
		isUnwanted := t.Status == types.TaskCancelled || isOwnWorkMerged(t) || p.IsInParent
		if p.IsOpen && p.IsClosing != isUnwanted {
			p.IsClosing = isUnwanted
			p.NextLook = time.Time{}
			b.team.Save(t)
		}
		isAimingAtParent := t.Progress.Step == stepUpdating || t.Progress.Step == stepOpening
		switch {
		case isAimingAtParent && b.hasLostParent(t): // the parent's branch may be gone
			b.takePushStep(t, stepPushQueued)
		case !isProposed(t):
		case p.IsInParent:
			b.shareParentsFate(t)
		case p.NeedsUpdate || b.isBehindParent(t):
			t.Retries = 0 // what the move breaks is no failure of its earlier attempts
			b.takePushStep(t, stepPushQueued)
		}
	}
}

// lookJob returns the look that has been due for longest.
func (b *Board) lookJob() (Job, bool) {
	var next *store.Task
	for _, t := range b.tasks {
		at := t.Progress.Proposal.NextLook
		if isWatched(t) && !at.After(b.advancedAt) && (next == nil || at.Before(next.Progress.Proposal.NextLook)) {
			next = t
		}
	}
	if next == nil {
		return Job{}, false
	}
	job := b.jobFor(next)
	job.Resource = "forge"
	job.isLook = true
	return job, true
}

// nextLook returns when the next look that is not due yet will be, or the zero time.
func (b *Board) nextLook() (next time.Time) {
	for _, t := range b.tasks {
		at := t.Progress.Proposal.NextLook
		if isWatched(t) && at.After(b.advancedAt) && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}

// handleLook acts on what a look at a task's pull request has found.
func (b *Board) handleLook(t *store.Task, r Result, mask func(string) string) {
	p := &t.Progress.Proposal
	asked := r.job.task.Progress
	if !p.IsOpen || p.Number != asked.Proposal.Number || errors.Is(r.err, context.Canceled) {
		return
	}
	p.NextLook = b.now().Add(b.Work.Forge.Poll) // saved only with a change, since a restart may look at once
	if r.err == nil && followRename(t, r.pull) {
		b.logEvent(t, "its branch on the forge was renamed to "+p.Remote.Name)
		b.team.Save(t)
	}
	isResting := isProposed(t) && t.Progress.StepCount == asked.StepCount
	switch {
	case r.err != nil:
		b.handleLookError(t, r.err, mask)
		return
	case r.pull.hasEnded() && asked.Proposal.IsClosing && r.pull.State == forge.Closed:
		b.forgetPullRequest(t, r.pull)
		if r.pull.Number != 0 {
			b.logEvent(t, "crux has closed its pull request "+t.PR)
		}
	case r.pull.hasEnded():
		b.handlePullRequestEnded(t, r.pull)
	case isResting && r.pull.isRetargeted:
		t.Base = r.pull.Base
		p.Base = t.Base
		b.logEvent(t, "a person has aimed its pull request at "+t.Base)
		b.team.Save(t)
	case isResting:
		b.handleFeedback(t, r.feedback, mask)
	}
	if t.Progress.Step == stepNone {
		p.FailingSince = time.Time{}
	}
}

// followRename takes over a new name of an open pull request's branch, and reports whether there is one. Such a
// branch is no longer crux's own to rewrite.
func followRename(t *store.Task, pull pullRequest) bool {
	remote := &t.Progress.Proposal.Remote
	isRenamed := pull.State == forge.Open && pull.Branch != remote.Name
	if isRenamed {
		remote.Name = pull.Branch
		remote.HasOthers = true
	}
	return isRenamed
}

// handleLookError shows a failed look on a task that waits for nothing else.
func (b *Board) handleLookError(t *store.Task, err error, mask func(string) string) {
	if !isProposed(t) {
		return
	}
	failure, isForge := errors.AsType[*forge.Error](err)
	if !isForge {
		failure = &forge.Error{Cause: err.Error()}
	}
	w, retryAt := b.forgeWait(t, failure, mask)
	w.Text = "its pull request " + t.PR + " cannot be read: " + w.Text
	b.setForgeWait(t, w)
	if p := &t.Progress.Proposal; retryAt.After(p.NextLook) {
		p.NextLook = retryAt
	}
}

// forgetPullRequest stops the looks at a pull request that has ended. If the task goes on, it gets a new one.
func (b *Board) forgetPullRequest(t *store.Task, pull pullRequest) {
	p := &t.Progress.Proposal
	t.PR = cmp.Or(pull.URL, t.PR)
	p.After = max(p.After, pull.Number)
	p.Number = 0
	p.Base = ""
	p.IsOpen = false
	p.IsClosing = false
	p.ToldComments = nil
	p.ToldFailures = nil
	b.team.Save(t)
}

// handlePullRequestEnded follows a person who has merged or closed a task's pull request.
func (b *Board) handlePullRequestEnded(t *store.Task, pull pullRequest) {
	isIntoParent := pull.Base != t.Base && pull.Base == t.Progress.Proposal.Base
	hasUnpushedWork := t.Status != types.TaskProposed && t.Status != types.TaskCancelled && t.Progress.Step != stepOpening
	b.forgetPullRequest(t, pull)
	b.logEvent(t, fmt.Sprintf("its pull request %s is %s", t.PR, pull.State))
	switch {
	case isOwnWorkMerged(t):
	case pull.State == forge.Merged && isIntoParent && pull.isParentOpen:
		b.stopTurn(t)
		b.restInParent(t)
	case isIntoParent && (pull.State == forge.Merged || pull.isBaseGone):
		// Its work has not reached the base, and nobody has turned it down. If it is under way, it is pushed later.
		if isProposed(t) || isPushStep(t.Progress.Step) {
			b.takePushStep(t, stepPushQueued)
		}
	case pull.State == forge.Merged:
		b.stopTurn(t)
		t.Base = pull.Base
		if hasUnpushedWork {
			left := types.LeftOut{Path: "./", Reason: "its latest fix, as it was merged before that was pushed; any of it stays on " + t.Branch}
			t.LeftOut = append(slices.Clone(t.LeftOut), left)
			b.logNotice(t, "task "+t.ID+" lacks "+left.Reason)
		}
		b.handleMergedOnForge(t, pull.MergeCommit)
	default:
		b.stopTurn(t)
		b.move(t, stepNone, types.TaskCancelled, "its pull request was closed: "+t.PR)
		b.cancelParts(t, types.User)
	}
}

func (b *Board) handleMergedOnForge(t *store.Task, commit string) {
	t.Commit = commit
	t.StackedOn = ""
	t.Progress.Proposal.Target = ""
	t.Progress.Proposal.IsInParent = false
	b.finishOwnWork(t)
}

// restInParent has a task wait whose work is in its parent's pull request.
func (b *Board) restInParent(t *store.Task) {
	t.Progress.Proposal.IsInParent = true
	t.PR = cmp.Or(t.PR, b.byID[t.StackedOn].PR)
	text := "its work is in the pull request of " + t.StackedOn + ", and is merged with that"
	b.move(t, stepNone, types.TaskProposed, text)
	b.setWait(t, &types.WaitsFor{Cause: types.WaitForge, Text: text})
}

func (b *Board) shareParentsFate(t *store.Task) {
	parent := b.byID[t.StackedOn]
	switch {
	case isOwnWorkMerged(parent) && parent.Commit != "":
		b.handleMergedOnForge(t, parent.Commit)
	case isOwnWorkMerged(parent) || parent.Status == types.TaskCancelled:
		t.Progress.Proposal.IsInParent = false
		b.move(t, stepNone, types.TaskCancelled, "along with "+parent.ID+", whose pull request had its work")
	}
}
