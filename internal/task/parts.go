package task

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// The tasks that an agent adds during its turn on a task are that task's parts. The parent's own change, if it
// has one, is merged as usual. The parent then frees its agent and waits, and is merged once all its parts are.
// So whatever waits for the parent waits for the parts too.

// The limits keep an agent from splitting all night.
const (
	maxSplitDepth = 3
	// maxParts counts the parts of parts too.
	maxParts = 50
)

// public returns the task with an id as clients see it, or nil.
func (b *Board) public(id string) *types.Task {
	if t := b.byID[id]; t != nil {
		return &t.Task
	}
	return nil
}

// rootOf returns the task that t has come from by splitting, or t itself.
func (b *Board) rootOf(t *store.Task) *store.Task {
	for t.Parent != "" {
		t = b.byID[t.Parent]
	}
	return t
}

// descendants returns a task's parts, each followed by its own.
func (b *Board) descendants(t *store.Task) (all []*store.Task) {
	for _, id := range t.Parts {
		all = append(all, b.byID[id])
		all = append(all, b.descendants(b.byID[id])...)
	}
	return all
}

// taskOfTurn returns the task that an agent's turn works on, or nil. thread is "" if a person typed the turn.
func (b *Board) taskOfTurn(agent, thread string) *store.Task {
	t := b.TaskInWorktree(agent)
	if t != nil && t.Progress.Step == stepInTurn && (thread == "" || thread == t.Thread) {
		return t
	}
	return nil
}

// matchExisting makes planned tasks refer to those that they repeat. An agent that goes on after a crash may
// add the same parts again, and a plan file still has the text of a task that has been edited since.
func (b *Board) matchExisting(parent *store.Task, planned []types.PlannedTask) []types.PlannedTask {
	var unmatched []string
	if parent != nil {
		unmatched = slices.Clone(parent.Parts)
	}
	planned = slices.Clone(planned)
	for i, p := range planned {
		at := slices.IndexFunc(unmatched, func(id string) bool {
			return id == p.ID || p.ID == "" && b.byID[id].Text == p.Text && b.byID[id].To == p.To
		})
		if at >= 0 {
			planned[i].ID = unmatched[at]
			unmatched = slices.Delete(unmatched, at, at+1)
		}
		if t := b.byID[planned[i].ID]; t != nil && t.OriginalText != "" && t.OriginalText == p.Text {
			planned[i].Text = t.Text
		}
	}
	return planned
}

// checkSplit refuses more parts for a task that has been split too far.
func (b *Board) checkSplit(parent *store.Task, added int) error {
	root := b.rootOf(parent)
	switch {
	case parent.Reverts != "":
		return fmt.Errorf("task %s is a revert, which must land in one piece; do it yourself", parent.ID)
	case len(parent.Ancestors(b.public)) >= maxSplitDepth:
		return fmt.Errorf("task %s comes from %d splits in a row, which is the limit; do it yourself", parent.ID, maxSplitDepth)
	case len(b.descendants(root))+added > maxParts:
		return fmt.Errorf("task %s would have over %d parts; add fewer, and do the rest yourself", root.ID, maxParts)
	}
	return nil
}

// addPart makes a task a part of another, with the same base and merge policy.
func (b *Board) addPart(parent, part *store.Task) {
	b.detach(part)
	part.Parent = parent.ID
	part.Base = parent.Base
	part.Progress.Options.OuterFiles = scopeOf(parent)
	part.Progress.IsManualMerge = parent.Progress.IsManualMerge
	parent.Parts = append(slices.Clone(parent.Parts), part.ID)
	b.setDetail(parent, parent.Detail)
}

// detach makes a part a task of its own, for which its parent no longer waits.
func (b *Board) detach(part *store.Task) {
	parent := b.byID[part.Parent]
	if parent == nil {
		return
	}
	parent.Parts = slices.DeleteFunc(slices.Clone(parent.Parts), func(id string) bool { return id == part.ID })
	part.Parent = ""
	b.setDetail(parent, parent.Detail)
	b.setDetail(part, part.Detail)
}

// forgetParts makes all of a task's parts tasks of their own.
func (b *Board) forgetParts(t *store.Task) {
	for _, id := range t.Parts {
		b.detach(b.byID[id])
	}
}

// isOwnWorkMerged reports whether crux takes a task's own change to be in the base.
func isOwnWorkMerged(t *store.Task) bool {
	return t.Status == types.TaskMerged || t.Progress.IsLeftToParts
}

func checkNotLeftToParts(t *store.Task) error {
	if t.Progress.IsLeftToParts && t.Status != types.TaskMerged {
		return fmt.Errorf("the rest of task %s is left to its parts, so act on those: %s", t.ID, listIDs(t.Parts))
	}
	return nil
}

// cancelParts follows the cancel of a task. If an agent takes back a part during the turn that is splitting
// the task, the rest no longer waits for it.
func (b *Board) cancelParts(t *store.Task, who string) {
	for _, part := range b.descendants(t) {
		if !part.Status.HasEnded() && !isLanding(part) {
			b.stopTurn(part)
			b.move(part, stepNone, types.TaskCancelled, "along with "+t.ID)
		}
	}
	if parent := b.byID[t.Parent]; parent != nil && parent == b.taskOfTurn(who, "") {
		b.detach(t)
	}
}

// finishOwnWork handles a task whose own change is in the base, or that has left everything to its parts.
func (b *Board) finishOwnWork(t *store.Task) {
	t.Progress.IsLeftToParts = len(t.Parts) > 0
	if t.Reverts != "" {
		defer b.markReverted(t)
	}
	if !t.Progress.IsLeftToParts {
		b.move(t, stepNone, types.TaskMerged, "")
		return
	}
	b.move(t, stepAwaitingParts, types.TaskWaiting, "it was split into "+listIDs(t.Parts))
}

// advanceParts ends a task once its parts are merged, unless it has a check to pass then.
func (b *Board) advanceParts(t *store.Task) {
	if unmerged := b.describeUnmergedDependencies(t); unmerged != "" {
		w := &types.WaitsFor{Cause: types.WaitDependency, Text: "waits for its parts: " + unmerged}
		if t.Stranded {
			w.Command = taskCommand("retry", t)
		}
		b.setWait(t, w)
		return
	}
	switch {
	case t.Check == "":
		b.finishParts(t)
	case t.WaitsFor != nil && t.WaitsFor.Cause == types.WaitDependency:
		b.move(t, stepAwaitingParts, types.TaskWaiting, "its parts are merged, and its check runs on "+t.Base)
	}
}

func (b *Board) finishParts(t *store.Task) {
	detail := "it has no parts left"
	if len(t.Parts) > 0 {
		detail = "its parts are merged: " + listIDs(t.Parts)
	}
	b.move(t, stepNone, types.TaskMerged, detail)
}

// checkPartsMayRetry refuses an agent's retry of a task if one of its parts has had too many.
func (b *Board) checkPartsMayRetry(t *store.Task, who string) error {
	for _, part := range b.descendants(t) {
		if !part.Status.HasEndedUnmerged() {
			continue
		}
		if err := checkRetryLimit(part, who); err != nil {
			return err
		}
	}
	return nil
}

// retryParts retries the parts of a task that have ended unmerged. text is for their agents.
func (b *Board) retryParts(t *store.Task, who, text string) {
	for _, id := range t.Parts {
		part := b.byID[id]
		switch {
		case !part.Status.HasEndedUnmerged():
			b.retryParts(part, who, text)
		case checkRetryLimit(part, who) == nil:
			b.liftDeadline(part, who)
			b.retry(part, who, text)
		}
	}
}

// retry has a new or stopped task go on, along with its parts. One that has left the rest to them needs no agent.
func (b *Board) retry(t *store.Task, who, text string) {
	if t.Progress.IsLeftToParts {
		b.finishOwnWork(t)
		b.retryParts(t, who, text)
		return
	}
	if t.Reverts != "" && (t.Commit != "" || t.Agent == "" && text == "") {
		b.startRevert(t)
		return
	}
	b.requeue(t, who, text)
	b.retryParts(t, who, "")
}

// reopenAncestors has the merged tasks that a reverted one is a part of wait for it again.
func (b *Board) reopenAncestors(part *store.Task) {
	for _, ancestor := range part.Ancestors(b.public) {
		if ancestor.Status == types.TaskMerged {
			b.finishOwnWork(b.byID[ancestor.ID])
		}
	}
}

// describeParts tells an agent that may not remember them which parts its task has. It returns "" for none.
func describeParts(t *store.Task) string {
	if len(t.Parts) == 0 {
		return ""
	}
	return "Parts of it have been given out already, as the tasks " + strings.Join(t.Parts, ", ") + "; do only what they leave. "
}

func listIDs(ids []string) string { return listAtMost(ids, maxTasksNamed) }

// listAtMost joins the first names, and counts the rest.
func listAtMost(names []string, limit int) string {
	if more := len(names) - limit; more > 0 {
		return fmt.Sprint(strings.Join(names[:limit], ", "), " and ", more, " more")
	}
	return strings.Join(names, ", ")
}
