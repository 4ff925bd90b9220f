package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

const textChangedPrompt = "crux adds: the task has been changed, and its text above is the new one. " +
	"Keep what still fits of the work so far, and undo the rest."

// Close ends a task as merged with no change, so that what comes after it goes on. Its branch is kept, and
// any open parts go on by themselves.
func (b *Board) Close(t *store.Task, who string) error {
	if err := b.checkOwner(who, t); err != nil {
		return err
	}
	switch {
	case t.Status == types.TaskMerged:
		return nil
	case isLanding(t):
		return fmt.Errorf("task %s is about to be merged", t.ID)
	case t.Status == types.TaskReverted:
		t.Commit = ""
	}
	for _, id := range t.Parts {
		if b.byID[id].Status != types.TaskMerged {
			b.detach(b.byID[id])
		}
	}
	b.stopTurn(t)
	t.Progress.ClosedBy = who
	detail := "closed by " + who
	if t.Commit == "" {
		t.LeftOut = []types.LeftOut{}
		setOldTests(t, nil)
		detail += ", with no change"
	}
	b.move(t, stepNone, types.TaskMerged, detail)
	return nil
}

// Edit changes a task's text or its dependencies. An agent that is at work on the task, or has finished, goes
// on with the new text, once the new dependencies are merged. A task that has ended unmerged stays so.
func (b *Board) Edit(t *store.Task, who string, edit types.TaskEdit) error {
	next := types.PlannedTask{ID: t.ID, Text: *cmp.Or(edit.Text, &t.Text), To: t.To, After: *cmp.Or(edit.After, &t.After)}
	hasNewText := next.Text != t.Text
	hasNewAfter := !slices.Equal(next.After, t.After)
	if err := b.checkOwner(who, t); err != nil || !hasNewText && !hasNewAfter {
		return err
	}
	if err := b.checkEdit(t, who, next); err != nil {
		return err
	}
	var changed []string
	if hasNewText {
		changed = append(changed, "text")
		b.setText(t, next.Text)
	}
	if hasNewAfter {
		changed = append(changed, "dependencies")
		t.After = append([]string{}, next.After...)
		t.Progress.NeedsBaseMerge = t.Progress.NeedsBaseMerge || hasStarted(t) // for the work that it now comes after
	}
	b.team.Log(types.Event{
		Kind: types.EventTask, ID: t.ID, Status: types.Status(t.Status), Agent: t.Agent,
		Detail: who + " has changed its " + strings.Join(changed, " and its "),
	})
	b.setDetail(t, t.Detail)
	mustWait := t.Progress.Step != stepNone && b.describeUnmergedDependencies(t) != ""
	if t.Agent != "" && (hasNewText || mustWait) {
		b.resumeEdited(t, who, hasNewText)
	}
	return nil
}

// stopTurn cancels the turn of a task's agent or reviewer, if there is one.
func (b *Board) stopTurn(t *store.Task) {
	name := t.Agent
	if t.Progress.Step == stepInReview {
		name = t.Reviewer
	}
	agent, _ := b.findMember(name)
	b.cancelTurn(t, agent)
}

func hasStarted(t *store.Task) bool { return t.Branch != "" && !t.Progress.NeedsBranch }

func (b *Board) checkEdit(t *store.Task, who string, next types.PlannedTask) error {
	switch {
	case t.Status == types.TaskMerged || isLanding(t):
		return fmt.Errorf("task %s is merged, or about to be; add a new task for the rest", t.ID)
	case t.Progress.IsLeftToParts:
		return checkNotLeftToParts(t)
	}
	// Its address stays, even if no agent has that at the moment.
	anyAgent := []types.AgentConfig{{Name: t.To, Worktree: true}}
	if err := ValidatePlan([]types.PlannedTask{next}, anyAgent, func(id string) bool { return b.byID[id] != nil }); err != nil {
		return err
	}
	graph := b.graph()
	graph.after[t.ID] = next.After
	if cycle := graph.findCycle([]types.PlannedTask{next}); cycle != "" {
		return types.Invalidf("these tasks would wait for each other in a cycle: %s", cycle)
	}
	return checkRetryLimit(t, who)
}

func (b *Board) setText(t *store.Task, text string) {
	p := &t.Progress
	b.logNewText(t, text)
	t.OriginalText = cmp.Or(t.OriginalText, t.Text)
	t.Text = text
	p.NeedsTextResent = p.AwaitedMessage != ""
	// These are about the old text, and so is any approval.
	p.CommitMessage = ""
	p.PRDescription = ""
	p.RequestedChanges = ""
	p.IsMergeRequested = false
}

// resumeEdited takes a task back from wherever it is, so that its agent goes on with it as it is now.
func (b *Board) resumeEdited(t *store.Task, who string, hasNewText bool) {
	p := &t.Progress
	agent, _ := b.findMember(t.Agent)
	prompt := p.NextPrompt
	switch {
	case p.AwaitedMessage == "": // it has been told nothing yet
	case agent.IsRegexPlugin && hasNewText: // it gets the text alone
		prompt = ""
	case agent.IsRegexPlugin:
	case hasNewText:
		prompt = textChangedPrompt
	case prompt == "":
		prompt = "crux adds: this task had to wait for " + listIDs(t.After) + ". Go on with it now."
	}
	if t.Status.HasEnded() || p.Step == stepLeaving || p.Step == stepCollecting { // it is queued later
		p.NextPrompt = prompt
		return
	}
	b.stopTurn(t)
	b.requeue(t, who, prompt)
}
