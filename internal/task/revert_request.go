package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// A revert is a task whose change is the inverse of merged work. It begins with a step of its own, which needs
// no agent (revert_job.go). From there it goes the way of a task that a person has asked to merge. If it
// conflicts or fails a gate, it is queued for an agent like any other.

// Revert adds the task that takes original out of its base, and returns it. If one is under way, it returns
// that, and if one has failed or was cancelled, it starts that anew.
func (b *Board) Revert(original *store.Task, withDependents bool, key string) (*store.Task, error) {
	t := b.lastRevertOf(original)
	isOpen := t != nil && !t.Status.HasEnded()
	switch {
	case t != nil && key != "" && t.Progress.Key == key:
		return t, nil
	case isOpen && (!withDependents || t.Progress.Revert.WithDependents):
		return t, nil
	case isOpen && (isLanding(t) || t.PR != ""):
		return nil, fmt.Errorf("task %s takes out %s alone, and it is too late to change that; revert each of its dependents", t.ID, original.ID)
	}
	if err := b.checkRevert(original, withDependents); err != nil {
		return nil, err
	}
	if t == nil || t.Commit != "" || t.Status == types.TaskMerged {
		t = b.newRevert(original)
	}
	t.Progress.Key = key
	t.Progress.Revert.WithDependents = withDependents
	b.startRevert(t)
	return t, nil
}

func (b *Board) lastRevertOf(original *store.Task) *store.Task {
	for _, t := range slices.Backward(b.tasks) {
		if t.Reverts == original.ID {
			return t
		}
	}
	return nil
}

func (b *Board) checkRevert(t *store.Task, withDependents bool) error {
	var stillIn []string
	for _, dependent := range slices.Backward(b.dependentsOf(t)) {
		if hasWorkInBase(dependent) {
			stillIn = append(stillIn, dependent.ID)
		}
	}
	switch {
	case t.Status == types.TaskReverted && withDependents && stillIn != nil:
		return fmt.Errorf("task %s is out of %s already; revert each of its dependents that is left, newest first: %s", t.ID, t.Base, listIDs(stillIn))
	case t.Status == types.TaskReverted:
		return fmt.Errorf("task %s is out of %s already; `%s` does it again", t.ID, t.Base, taskCommand("retry", t))
	case !isOwnWorkMerged(t) && t.Status.HasEnded():
		return fmt.Errorf("task %s is not merged but %s, so there is nothing to take out", t.ID, t.Status)
	case !isOwnWorkMerged(t):
		return fmt.Errorf("task %s is not merged but %s; `%s` stops it", t.ID, t.Status, taskCommand("cancel", t))
	case t.Reverts != "" && t.Commit != "":
		return fmt.Errorf("task %s is a revert; `%s` does that work again, and `git revert %.10s` brings it back as it was",
			t.ID, taskCommand("retry", b.byID[t.Reverts]), t.Commit)
	case t.Commit != "":
		return nil
	case !slices.ContainsFunc(b.descendants(t), hasWorkInBase):
		return fmt.Errorf("task %s was closed with no change, so there is nothing to take out", t.ID)
	case !withDependents:
		return fmt.Errorf("all the work of task %s is in its parts, %s; `%s --dependents` takes those out",
			t.ID, listIDs(t.Parts), taskCommand("revert", t))
	}
	return nil
}

func hasWorkInBase(t *store.Task) bool { return isOwnWorkMerged(t) && t.Commit != "" }

func (b *Board) newRevert(original *store.Task) *store.Task {
	name := "revert-" + types.TruncateWith(original.ID, 80, "")
	id := name
	hasID := func(t *store.Task) bool { return strings.EqualFold(t.ID, id) }
	for n := 2; slices.ContainsFunc(b.tasks, hasID); n++ {
		id = name + "-" + strconv.Itoa(n)
	}
	t := b.newTask(id, types.User)
	t.Reverts = original.ID
	t.After = []string{}
	t.Priority = original.Priority
	t.To = original.To
	if agent, isMember := b.findMember(original.To); isMember {
		t.To = agent.Role
	}
	return t
}

// startRevert has a revert made from the beginning, on a new branch, of the tasks as they are now.
func (b *Board) startRevert(t *store.Task) {
	original := b.byID[t.Reverts]
	if t.Status != "" {
		b.stopTurn(t)
		b.startAnew(t, types.User)
	}
	t.Base = original.Base
	t.ByPR = b.Work.Merge == config.MergePR
	t.Retries = 0
	t.Rounds = 0
	t.Dependents = nil
	for _, dependent := range b.dependentsOf(original) {
		t.Dependents = append(t.Dependents, dependent.ID)
	}
	p := &t.Progress
	p.Revert.Commits = map[string]string{}
	t.AlsoReverts = nil
	for _, target := range b.revertTargets(t) {
		p.Revert.Commits[target.ID] = target.Commit
		p.IsConfined = p.IsConfined || b.isConfined(target)
		if target != original {
			t.AlsoReverts = append(t.AlsoReverts, target.ID)
		}
	}
	t.Title = types.Truncate("Revert "+original.ID+": "+cmp.Or(original.Title, firstLine(original.Text)), 100)
	t.Text = b.revertText(t)
	p.IsManualMerge = b.Work.Merge == config.MergeManual
	p.IsMergeRequested = true
	p.IsWorkCollected = true // no worktree has had it
	b.move(t, stepReverting, types.TaskChecking, "")
}

// revertText is what a revert's agent is told, if it needs one.
func (b *Board) revertText(t *store.Task) string {
	var works []string
	for _, target := range b.recordedTargets(t) {
		if target.Commit != "" {
			works = append(works, fmt.Sprintf("task %s (commit %.12s)", target.ID, target.Commit))
		}
	}
	return "Take this work out of " + t.Base + ": " + listAtMost(works, maxListedFiles) + ". " +
		"Keep all other work, and change it only as far as it needs to do without."
}

// revertTargets returns the tasks that a revert would take out now. One that has no commit stands for its parts.
func (b *Board) revertTargets(t *store.Task) []*store.Task {
	original := b.byID[t.Reverts]
	targets := []*store.Task{original}
	if t.Progress.Revert.WithDependents {
		targets = append(targets, b.dependentsOf(original)...)
	}
	return slices.DeleteFunc(targets, func(target *store.Task) bool {
		hasWork := hasWorkInBase(target) || isOwnWorkMerged(target) && slices.ContainsFunc(b.descendants(target), hasWorkInBase)
		return !hasWork || target.Base != original.Base
	})
}

// recordedTargets returns the tasks that a revert was made of, except those that have changed since.
func (b *Board) recordedTargets(t *store.Task) (targets []*store.Task) {
	for _, id := range append([]string{t.Reverts}, t.AlsoReverts...) {
		commit, isRecorded := t.Progress.Revert.Commits[id]
		if target := b.byID[id]; isRecorded && target.Commit == commit && isOwnWorkMerged(target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// dependentsOf returns the merged and the open tasks that build on a task, directly or not, oldest first.
func (b *Board) dependentsOf(original *store.Task) (dependents []*store.Task) {
	next := map[string][]string{}
	graph := b.graph()
	for _, t := range b.tasks {
		next[t.ID] = append(next[t.ID], t.Parts...)
		for _, id := range t.After {
			next[id] = append(next[id], t.ID)
			if graph.isPartOf(t.ID, id) { // it needs only that task's own change
				continue
			}
			for _, part := range b.descendants(b.byID[id]) {
				next[part.ID] = append(next[part.ID], t.ID)
			}
		}
	}
	isReached := map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		for _, dependent := range next[id] {
			if !isReached[dependent] {
				isReached[dependent] = true
				visit(dependent)
			}
		}
	}
	visit(original.ID)
	for _, t := range b.tasks {
		if isReached[t.ID] && t != original && (hasWorkInBase(t) || !t.Status.HasEndedUnmerged()) {
			dependents = append(dependents, t)
		}
	}
	return dependents
}

// followDependents makes a revert with --dependents again if another of them has been merged meanwhile.
func (b *Board) followDependents(t *store.Task) {
	if !t.Progress.Revert.WithDependents || t.Status.HasEnded() || isLanding(t) || t.PR != "" {
		return
	}
	isNew := func(target *store.Task) bool { return target.Commit != t.Progress.Revert.Commits[target.ID] }
	if slices.ContainsFunc(b.revertTargets(t), isNew) {
		b.startRevert(t)
	}
}

// canGoToAgent reports whether a revert that has had no agent could get one that understands its text.
func (b *Board) canGoToAgent(t *store.Task) bool {
	agents := b.agentsFor(t.To)
	return len(agents) > 0 && !slices.ContainsFunc(agents, func(m Member) bool { return m.IsInterpreter })
}

func (b *Board) handleReverted(t *store.Task, r Result, mask func(string) string) {
	p := &t.Progress
	if t.Branch == "" {
		t.Branch = r.branch
		b.move(t, stepReverting, types.TaskChecking, "")
		return
	}
	p.StartCommit = r.inverse.Start
	p.CommitMessage = r.commitMessage
	p.Revert.Files = r.changedFiles
	switch {
	case len(r.inverse.Conflicts) > 0:
		p.ConflictFiles = r.inverse.Conflicts
		b.sendBack(t, stepQueued, describeRevertConflict(t, r.inverse.Conflicts))
	case r.check.IsEmpty:
		b.fail(t, "nothing of the work of "+t.Reverts+" is left in "+t.Base)
	default:
		b.handleRechecked(t, r, mask)
	}
}

func describeRevertConflict(t *store.Task, files []string) string {
	return describeBaseConflict(t, files) + "\nThe branch has the rest of the revert. " +
		"Where one of these files has no conflict markers, it is still as in " + t.Base + "."
}

// markReverted marks the tasks that a revert has taken out of the base, now that it has landed.
func (b *Board) markReverted(revert *store.Task) {
	targets := b.recordedTargets(revert)
	isGone := map[string]bool{}
	for _, t := range targets {
		p := &t.Progress
		p.IsLeftToParts = t.Commit == ""
		p.RevertedBy = store.MergedRevert{ID: revert.ID, Commit: revert.Commit, Head: revert.Progress.HeadCommit, Created: revert.Created}
		b.move(t, stepNone, types.TaskReverted, fmt.Sprintf("task %s took it out of %s, as %.10s", revert.ID, t.Base, revert.Commit))
		isGone[t.ID] = true
	}
	for _, t := range targets {
		b.reopenAncestors(t)
		for _, whole := range t.Ancestors(b.public) {
			isGone[whole.ID] = true
		}
	}
	// A task that has begun on top of that work must not land without it. It keeps what it has done.
	for _, t := range slices.Clone(b.open) {
		needsIt := slices.ContainsFunc(t.Dependencies(b.public), func(id string) bool { return isGone[id] })
		if needsIt && t.Agent != "" && !t.AwaitsParts && !isLanding(t) {
			t.Progress.NeedsBaseMerge = hasStarted(t)
			b.resumeEdited(t, types.User, "")
		}
	}
}
