package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/forge"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Under `merge: pr`, a task that has passed takes the steps from stepPushQueued to stepOpening, and then rests as
// proposed. It takes them again after each fix, and whenever the task under it has changed. What happens to its
// pull request meanwhile is in proposal_watch.go.

const (
	// The delay before the forge is tried again is a quarter of the time for which it has failed, within these bounds.
	shortestForgeDelay = time.Second
	longestForgeDelay  = 5 * time.Minute
	// longestOutage is how long a task waits out a forge's failure before it needs a person.
	longestOutage = 2 * time.Hour
)

const proposingText = "it is on its way to a pull request"

func isPushStep(step string) bool {
	return step == stepPushQueued || step == stepUpdating || step == stepPushing || step == stepOpening
}

// isProposed reports whether a task rests with its work in a pull request.
func isProposed(t *store.Task) bool {
	return t.Status == types.TaskProposed && t.Progress.Step == stepNone
}

// goesByPR reports whether a task's work goes by pull request. Once it has started, it keeps its way.
func (b *Board) goesByPR(t *store.Task) bool {
	if t.Branch != "" {
		return t.ByPR
	}
	return b.Work.Merge == config.MergePR
}

// takePushStep moves a task to one of the steps of a push. One that has no new work stays proposed.
func (b *Board) takePushStep(t *store.Task, step string) {
	status := types.TaskPassed
	if t.Status == types.TaskProposed {
		status = t.Status
	}
	b.move(t, step, status, proposingText)
}

// advancePush starts a task's push, once the team file allows it and the task under it is ready.
func (b *Board) advancePush(t *store.Task) {
	if b.Work.Merge != config.MergePR && !t.Progress.IsMergeRequested {
		merge := taskCommand("merge", t)
		b.waitForPerson(t, types.WaitsFor{
			Cause: types.WaitMerge, Text: "it is ready to push, but the team file no longer says `merge: pr`",
			Command: merge, Advice: "`" + merge + "` pushes it",
		})
		return
	}
	if b.restack(t) {
		b.takePushStep(t, stepUpdating)
	}
}

// recordSync stores what a job has seen of a task's remote branch, if anything.
func recordSync(t *store.Task, remote *worktree.RemoteBranch) {
	if remote != nil {
		t.Progress.Proposal.Remote = store.RemoteBranch(*remote)
	}
}

// handleUpdated handles a task whose change has been compared with the remote, and checked again if need be.
func (b *Board) handleUpdated(t *store.Task, r Result, mask func(string) string) {
	p := &t.Progress.Proposal
	if r.pull.hasEnded() {
		b.handlePullRequestEnded(t, r.pull)
		return
	}
	recordSync(t, r.remote)
	if r.inBaseAt != "" {
		b.handleAlreadyInTarget(t, r.inBaseAt)
		return
	}
	if r.check != nil {
		b.recordGateRuns(t, r.check.GateResult, mask)
		if !r.check.hasPassed {
			b.handleFailedCheck(t, r.check, stepQueued, mask)
			return
		}
		b.recordPassedCheck(t, r)
	}
	if !p.IsOpen {
		p.After = max(p.After, r.lastNumber)
	}
	if r.job.task.Progress.Proposal.NeedsUpdate {
		p.NeedsUpdate = false
	}
	if p.Message == "" {
		p.Message = r.message
	}
	p.ParentHead = r.job.parentHead
	b.takePushStep(t, stepPushing)
}

// handleAlreadyInTarget ends a task whose change its target has got in some other way.
func (b *Board) handleAlreadyInTarget(t *store.Task, commit string) {
	if t.StackedOn != "" {
		b.restInParent(t)
		return
	}
	t.Commit = commit
	b.finishOwnWork(t)
}

func (b *Board) handlePushed(t *store.Task, remote worktree.RemoteBranch) {
	p := &t.Progress
	if remote.Head != p.Proposal.Remote.Head {
		b.logEvent(t, fmt.Sprintf("%.10s is pushed to %s", remote.Head, remote.Name))
		p.Proposal.ToldFailures = nil
	}
	p.Proposal.Start = passedChange(*p).Start
	if remote.Source == remote.Head { // the local branch has followed
		p.StartCommit = p.Proposal.Start
		p.HeadParent = ""
		p.SourceCommit = remote.Head
	}
	p.Proposal.Remote = store.RemoteBranch(remote)
	p.Proposal.IsOpen = true // from here on, a crash or an outage could hide that it has been opened
	p.Proposal.IsClosing = false
	p.Proposal.Base = cmp.Or(p.Proposal.Base, targetOf(t))
	b.takePushStep(t, stepOpening)
}

func (b *Board) handleOpened(t *store.Task, pull pullRequest) {
	p := &t.Progress
	if pull.hasEnded() {
		b.handlePullRequestEnded(t, pull)
		return
	}
	switch {
	case pull.Number != p.Proposal.Number:
		b.logEvent(t, "its pull request is "+pull.URL)
	case p.Proposal.Base != targetOf(t):
		b.logEvent(t, "its pull request is moved to "+pull.Base)
	}
	t.PR = pull.URL
	p.Proposal.Number = pull.Number
	p.Proposal.Base = targetOf(t)
	p.Proposal.NextLook = b.now().Add(b.Work.Forge.Poll)
	p.Proposal.FailingSince = time.Time{}
	p.Proposal.Feedback = ""
	p.Proposal.IsVouchedFor = p.Proposal.IsVouchedFor || p.IsMergeRequested
	p.IsMergeRequested = false
	p.IsWorkCollected = true // its branch is ahead of the worktree that it came from
	p.CommitMessage = ""     // the next commit needs its own
	b.move(t, stepNone, types.TaskProposed, t.PR)
	b.setWait(t, openWait(t))
}

func openWait(t *store.Task) *types.WaitsFor {
	return &types.WaitsFor{Cause: types.WaitForge, Text: "its pull request is open: " + t.PR}
}

// waitForForge has a task's step taken again once the forge or the remote may work.
func (b *Board) waitForForge(t *store.Task, failure *forge.Error, mask func(string) string) {
	w, retryAt := b.forgeWait(t, failure, mask)
	if w.Person && isPushStep(t.Progress.Step) {
		w.Command = taskCommand("merge", t)
		w.Advice += "; its work is on " + t.Branch + ", and `" + w.Command + "` tries again at once"
	}
	t.Progress.WaitUntil = retryAt
	b.setForgeWait(t, w)
}

// forgeWait returns the wait for a failure of the forge, and when to try again.
func (b *Board) forgeWait(t *store.Task, failure *forge.Error, mask func(string) string) (w types.WaitsFor, retryAt time.Time) {
	p := &t.Progress.Proposal
	if p.FailingSince.IsZero() {
		p.FailingSince = b.now()
		b.team.Save(t)
	}
	lasted := b.now().Sub(p.FailingSince)
	w = types.WaitsFor{Cause: types.WaitForge, Text: mask(failure.Cause), Advice: mask(failure.Fix), Person: failure.Fix != ""}
	delay := min(max(lasted/4, shortestForgeDelay), longestForgeDelay)
	if w.Person {
		delay = max(delay, min(b.Work.Forge.Poll, slowRetryDelay))
	} else if lasted >= longestOutage {
		w.Advice = "it has failed since " + p.FailingSince.Format("Jan 2 15:04") + ", and crux keeps trying"
		w.Person = true
	}
	retryAt = b.now().Add(delay)
	if failure.RetryAt.After(retryAt) {
		retryAt = failure.RetryAt
	}
	return w, retryAt
}

// setForgeWait sets a task's wait. A person hears once of a failure that holds up many tasks, or whose words vary.
func (b *Board) setForgeWait(t *store.Task, w types.WaitsFor) {
	wasAnnounced := slices.ContainsFunc(b.tasks, func(other *store.Task) bool {
		return other.NeedsPerson && other.WaitsFor.Cause == w.Cause && !other.Progress.Proposal.FailingSince.IsZero()
	})
	b.setWait(t, &w)
	if w.Person && !wasAnnounced {
		b.announce(t)
	}
}
