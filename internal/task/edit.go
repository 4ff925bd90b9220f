package task

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

const textChangedPrompt = "crux adds: the task has been changed, and its text above is the new one. " +
	"Keep what still fits of the work so far, and undo the rest."

const rulesChangedPrompt = "crux adds: the task's check or its files have been changed, and those above are the new ones. " +
	"Go on with it, and report done once it fits them."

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
		recordOutOfScope(t, nil)
		detail += ", with no change"
	}
	b.move(t, stepNone, types.TaskMerged, detail)
	return nil
}

// Edit changes a task's text, its dependencies or its options. An agent that is at work on the task, or has finished,
// goes on with the new text, check and files, once the new dependencies are merged. A task that has ended unmerged stays so.
func (b *Board) Edit(t *store.Task, who string, edit types.TaskEdit) error {
	next := edit.Apply(definitionOf(t))
	if err := b.checkOwner(who, t); err != nil || reflect.DeepEqual(next, definitionOf(t)) {
		return err
	}
	if err := b.checkEdit(t, who, next); err != nil {
		return err
	}
	var changed []string
	if next.Text != t.Text {
		changed = append(changed, "text")
		b.setText(t, next.Text)
		t.Title = cmp.Or(next.Title, defaultTitle(t.Text))
	}
	if !slices.Equal(next.After, t.After) {
		changed = append(changed, "dependencies")
		t.After = append([]string{}, next.After...)
		t.Progress.NeedsBaseMerge = t.Progress.NeedsBaseMerge || hasStarted(t) // for the work that it now comes after
	}
	b.handleEdited(t, who, append(changed, b.setOptions(t, who, next)...))
	return nil
}

// handleEdited saves a task, and has its agent go on with it if what has changed concerns the agent.
func (b *Board) handleEdited(t *store.Task, who string, changed []string) {
	b.team.Save(t)
	if len(changed) == 0 {
		return
	}
	b.logEvent(t, who+" has changed its "+strings.Join(changed, " and its "))
	b.setDetail(t, t.Detail)
	mustWait := slices.Contains(changed, "dependencies") && t.Progress.Step != stepNone && b.describeUnmergedDependencies(t) != ""
	switch {
	case t.Progress.IsLeftToParts && t.AwaitsParts: // a check that runs is the old one
		b.finishOwnWork(t)
	case t.Agent == "" || t.Progress.IsLeftToParts:
	case slices.Contains(changed, "text"):
		b.resumeEdited(t, who, textChangedPrompt)
	case changesRules(changed):
		b.resumeEdited(t, who, rulesChangedPrompt)
	case mustWait || slices.Contains(changed, "base"):
		b.resumeEdited(t, who, "")
	}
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
	case t.Progress.IsLeftToParts && (next.Text != t.Text || !slices.Equal(next.After, t.After)):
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
	return cmp.Or(b.checkOptions(t, who, next), b.checkBasesBefore([]types.PlannedTask{next}, b.baseFor(t, "")), checkRetryLimit(t, who))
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
// news tells the agent what has changed, and is "" if the task only has to wait.
func (b *Board) resumeEdited(t *store.Task, who, news string) {
	p := &t.Progress
	agent, _ := b.findMember(t.Agent)
	prompt := p.NextPrompt
	switch {
	case p.AwaitedMessage == "": // it has been told nothing yet
	case agent.IsRegexPlugin && news == textChangedPrompt: // it gets the text alone
		prompt = ""
	case agent.IsRegexPlugin:
	case news == textChangedPrompt:
		prompt = news
	case news != "":
		prompt = strings.TrimSpace(prompt + "\n" + news)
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
