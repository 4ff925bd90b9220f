package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

// maxAgentRetries keeps an orchestrator from retrying a hopeless task all night.
const maxAgentRetries = 5

// Add adds all of a plan's tasks or none, and returns them. A task that has ended unmerged is retried, and
// any other that exists takes at most the new options of a plan file. Repeating a call with the same key changes nothing.
// If an agent adds them during its turn on a task, the new ones are parts of that (see parts.go).
func (b *Board) Add(from string, plan types.Plan) (added []types.Task, err error) {
	for _, t := range b.tasks {
		if plan.Key != "" && t.Progress.Key == plan.Key {
			added = append(added, t.Task)
		}
	}
	if len(added) > 0 && len(added) == len(plan.Tasks) {
		return added, nil
	}
	run, err := b.runFor(from, plan)
	if err != nil {
		return nil, err
	}
	parent := b.taskOfTurn(from, plan.Thread)
	plan.Tasks = b.matchExisting(parent, plan.Tasks)
	asked := plan.Tasks
	plan.Tasks = b.keepEdits(plan)
	if err := b.checkPlan(from, plan, run, parent); err != nil {
		return nil, err
	}
	added = []types.Task{}
	for i, planned := range b.withIDs(plan.Tasks) {
		t := b.byID[planned.ID]
		if t == nil {
			t = b.newTask(planned.ID, from)
		}
		t.Progress.Key = plan.Key
		t.Progress.IsManualMerge = b.Work.Merge != config.MergeAuto
		isNew := t.Status == "" || run.startsAnew(t)
		isRequeued := isNew || t.Status.HasEndedUnmerged()
		if run.startsAnew(t) {
			b.startAnew(t, from)
		}
		b.joinRun(t, from, run, isRequeued)
		if isNew && parent != nil {
			b.addPart(parent, t)
			planned.Priority = cmp.Or(planned.Priority, parent.Priority)
		}
		if isRequeued || followsPlan(t, plan) {
			t.Progress.Options.Planned = optionsOf(asked[i])
		}
		if !isRequeued && followsPlan(t, plan) {
			b.replan(t, from, planned)
		}
		if isRequeued {
			b.redefine(t, from, planned)
			b.retry(t, from, "")
		} else if b.checkOwner(from, t) == nil {
			b.retryParts(t, from, "")
		}
		b.team.Save(t)
		added = append(added, t.Task)
	}
	b.passOnOptions(plan)
	return added, nil
}

// newTask puts a task on the board that has no status and no step yet.
func (b *Board) newTask(id, from string) *store.Task {
	t := &store.Task{}
	t.Task = types.Task{ID: id, From: from, Base: b.Work.Base, LeftOut: []types.LeftOut{}, Risks: []types.Risk{}, Created: b.now()}
	t.Progress.Seq = int64(len(b.tasks) + 1)
	b.tasks = append(b.tasks, t)
	b.byID[id] = t
	return t
}

// redefine gives a new or stopped task what a plan says. With another text, it is another piece of work.
func (b *Board) redefine(t *store.Task, who string, planned types.PlannedTask) {
	if t.Text != planned.Text {
		b.logNewText(t, planned.Text)
		t.Progress.AgentHasContext = false
		t.Progress.IsLeftToParts = false
		t.OriginalText = ""
		b.forgetParts(t)
	}
	t.Text = planned.Text
	t.To = planned.To
	b.setOptions(t, who, planned)
	t.Issue = planned.Issue
	t.Place = planned.Place
	t.After = append([]string{}, planned.After...)
}

// addressableBy returns the agents to which someone may give a task.
func (b *Board) addressableBy(from string) (team []types.AgentConfig) {
	sender, _ := b.findMember(from)
	for _, m := range b.team.Members() {
		if sender.CanMessage == nil || slices.Contains(sender.CanMessage, m.Role) {
			team = append(team, m.AgentConfig)
		}
	}
	return team
}

// checkPlan validates a plan against the agents that its sender may address, and against the existing tasks.
// parent is the task that the new ones are parts of, or nil.
func (b *Board) checkPlan(from string, plan types.Plan, run joinedRun, parent *store.Task) error {
	planned := plan.Tasks
	if err := ValidatePlan(planned, b.addressableBy(from), func(id string) bool { return b.byID[id] != nil }); err != nil {
		return err
	}
	// A retried task can get new dependencies, and so close a cycle with the existing tasks.
	graph := b.graph()
	planned = b.withIDs(planned)
	newParts := 0
	idsByLowerCase := map[string]string{}
	for _, t := range b.tasks {
		idsByLowerCase[strings.ToLower(t.ID)] = t.ID
	}
	for _, p := range planned {
		other, isTaken := idsByLowerCase[strings.ToLower(p.ID)]
		if isTaken && other != p.ID { // on macOS they would share a branch
			return types.Invalidf("the ids %q and %q differ only in case; change one", p.ID, other)
		}
		idsByLowerCase[strings.ToLower(p.ID)] = p.ID
		t := b.byID[p.ID]
		if t != nil && run.startsAnew(t) {
			t = nil
		}
		if err := b.checkOptions(t, from, p); err != nil {
			return err
		}
		switch {
		case t == nil:
			if parent != nil {
				graph.parent[p.ID] = parent.ID
				newParts++
			}
		case t.Status.HasEndedUnmerged():
			if err := b.checkMayRetry(t, from); err != nil {
				return err
			}
		case t.Text != p.Text:
			return types.Invalidf("the id %q is that of another task, which is %s; give this one a new id", p.ID, t.Status)
		default: // it exists, and keeps its dependencies
			continue
		}
		graph.after[p.ID] = p.After
	}
	if cycle := graph.findCycle(planned); cycle != "" {
		return types.Invalidf("with the earlier tasks, these would wait for each other in a cycle: %s", cycle)
	}
	if err := b.checkBasesBefore(planned, b.defaultBase(parent)); err != nil {
		return err
	}
	if newParts > 0 {
		return b.checkSplit(parent, newParts)
	}
	return nil
}

// withIDs gives each task that has no id the next free one, such as t7. Ids that differ only in case count as equal.
func (b *Board) withIDs(planned []types.PlannedTask) []types.PlannedTask {
	taken := map[string]bool{}
	for _, t := range b.tasks {
		taken[strings.ToLower(t.ID)] = true
	}
	for _, p := range planned {
		taken[strings.ToLower(p.ID)] = true
	}
	planned = slices.Clone(planned)
	n := len(b.tasks)
	for i := range planned {
		if planned[i].ID != "" && b.byID[planned[i].ID] == nil {
			n++
		}
		for planned[i].ID == "" {
			n++
			if id := "t" + strconv.Itoa(n); !taken[id] {
				planned[i].ID = id
			}
		}
	}
	return planned
}

// Find returns the task with an id.
func (b *Board) Find(id string) (*store.Task, error) {
	if t := b.byID[id]; t != nil {
		return t, nil
	}
	return nil, NotFound(id)
}

// NotFound returns the error for an unknown task id.
func NotFound(id string) error {
	return fmt.Errorf("no task has the id %q; `crux task list` shows them", id)
}

// checkOwner allows the user, and the agent that added the task or one that it is a part of.
func (b *Board) checkOwner(who string, t *store.Task) error {
	ownsWhole := slices.ContainsFunc(t.Ancestors(b.public), func(whole *types.Task) bool { return whole.From == who })
	if who != types.User && who != t.From && !ownsWhole {
		return fmt.Errorf("%w: task %s is %s's", api.ErrUserOnly, t.ID, t.From)
	}
	return nil
}

func checkRetryLimit(t *store.Task, who string) error {
	if who != types.User && t.Progress.AgentRetries >= maxAgentRetries {
		return fmt.Errorf("%w: task %s has been tried again %d times", api.ErrUserOnly, t.ID, maxAgentRetries)
	}
	return nil
}

func (b *Board) checkMayRetry(t *store.Task, who string) error {
	return cmp.Or(checkRetryLimit(t, who), b.checkPartsMayRetry(t, who), b.checkOwner(who, t))
}

func (b *Board) checkRetryRequest(t *store.Task, who, text string) error {
	if len(text) > maxTextBytes/2 {
		return types.Invalidf("the text is over the limit of 256 KiB; put it in a file and name its path")
	}
	return b.checkMayRetry(t, who)
}

// countRetry records that someone has asked for another try, which gets all of crux's remedies anew.
func countRetry(t *store.Task, who string) {
	p := &t.Progress
	if who != types.User && t.Status != "" {
		p.AgentRetries++
	}
	resetCutOffs(t)
	p.RedBase = store.RedBase{}
	p.Mending = store.Mending{}
	p.HandOvers = 0
	p.FailedAgents = nil
	p.Proposal.Rounds = 0
}

// Retry gives a task that has stopped back to its agent. text is for the agent, and may be "".
func (b *Board) Retry(t *store.Task, who, text string) error {
	hasStopped := t.Progress.Step == stepNone || t.Progress.Step == stepRedBase || t.NeedsPerson || t.AwaitsParts && t.Stranded
	if t.Status == types.TaskMerged || !hasStopped {
		return fmt.Errorf("task %s is %s; only one that has failed, was cancelled or reverted, or waits for a person can be retried",
			t.ID, t.Status)
	}
	if err := b.checkRetryRequest(t, who, text); err != nil {
		return err
	}
	if t.Progress.Step == stepCollecting {
		if who != types.User {
			return fmt.Errorf("%w: task %s would lose some of its work", api.ErrUserOnly, t.ID)
		}
		reason := "what could not be fetched from the worktree that " + t.Agent + " had"
		t.Progress.LeftBehind = append(t.Progress.LeftBehind, types.LeftOut{Path: "./", Reason: reason})
		t.Progress.IsWorkCollected = true
		text = cmp.Or(text, t.Progress.NextPrompt)
	}
	b.liftDeadline(t, who)
	if isProposed(t) && text == "" {
		return b.retryFeedback(t, who)
	}
	if !t.WaitsForRun() || text != "" { // otherwise it only goes on where it was
		b.retry(t, who, text)
	}
	return nil
}

// requeue puts a new or stopped task in the queue.
func (b *Board) requeue(t *store.Task, who, text string) {
	if t.Commit != "" {
		resetProgress(t)
	}
	p := &t.Progress
	countRetry(t, who)
	if text == "" && t.Status == types.TaskFailed && p.AwaitedMessage != "" {
		text = "crux adds: this task is tried again. It had failed: " + t.Detail
	}
	if text == "" && p.Step == stepRedBase {
		text = "crux adds: this task is tried again. It had waited, as " + t.Detail
	}
	t.Retries = 0
	t.Rounds = 0
	p.NextPrompt = withFeedback(t, text)
	p.LastPrompt = ""
	p.CutOff = ""
	p.IsMergeRequested = false
	p.HeadCommit = ""
	p.ShownTree = ""
	b.move(t, stepQueued, types.TaskWaiting, "")
}

// HandleLostConversation has the task's text sent again with an agent's next prompt.
func (b *Board) HandleLostConversation(agent string) {
	for _, t := range b.tasks {
		if t.Agent == agent && t.Progress.AgentHasContext && t.Status != types.TaskMerged {
			t.Progress.NeedsTextResent = true
			b.team.Save(t)
		}
	}
}

// Cancel ends a task and its open parts. Its branch is kept.
func (b *Board) Cancel(t *store.Task, who string) error {
	if err := b.checkOwner(who, t); err != nil {
		return err
	}
	step := t.Progress.Step
	switch {
	case t.Status == types.TaskCancelled:
		return nil
	case t.Status == types.TaskMerged || isLanding(t):
		return fmt.Errorf("task %s is merged, or about to be; `%s` takes it out again", t.ID, taskCommand("revert", t))
	case step == stepInTurn || step == stepInReview:
		t.Progress.NeedsTextResent = true
		b.team.CancelMessage(t.Progress.AwaitedMessage)
	}
	b.move(t, stepNone, types.TaskCancelled, "")
	b.cancelParts(t, who)
	return nil
}

// isLanding reports whether it is too late to keep a task out of the base.
func isLanding(t *store.Task) bool { return t.Progress.Step == stepLanding && !t.NeedsPerson }

// Merge queues a task for merging at a person's request, which replaces the agent's report and the review.
// The gates still run.
func (b *Board) Merge(t *store.Task) error {
	switch {
	case t.Status == types.TaskMerged:
	case t.Progress.IsLeftToParts:
		return checkNotLeftToParts(t)
	case t.Commit != "":
		return fmt.Errorf("the work of task %s was taken out of %s; `%s` does it again", t.ID, t.Base, taskCommand("retry", t))
	case isPushStep(t.Progress.Step) && t.WaitsFor != nil:
		t.Progress.IsMergeRequested = t.Progress.IsMergeRequested || t.WaitsFor.Cause == types.WaitMerge
		b.takePushStep(t, t.Progress.Step)
	case t.Status == types.TaskProposed:
		return fmt.Errorf("task %s has a pull request; merge that on the forge: %s", t.ID, t.PR)
	case t.Merging && t.NeedsPerson: // the person may have removed the obstacle, so try again now
		b.move(t, t.Progress.Step, t.Status, mergeQueueText)
	case t.Merging: // it is in the merge queue already
	case t.Progress.Step != stepNone:
		return fmt.Errorf("task %s is %s; it can be merged once it has passed or stopped", t.ID, t.Status)
	case t.Branch == "" || t.Progress.NeedsBranch:
		return fmt.Errorf("task %s never started, so there is nothing to merge", t.ID)
	case t.Progress.HeadCommit != "": // it has passed the gates
		b.recordMergeRequest(t)
		b.queueMerge(t)
	default: // its work has yet to be committed and checked
		b.recordMergeRequest(t)
		t.Progress.NextPrompt = ""
		t.Progress.ReportedStatus = ""
		b.move(t, stepQueued, types.TaskWaiting, "")
	}
	return nil
}

func (b *Board) recordMergeRequest(t *store.Task) {
	t.Retries = 0
	t.Progress.IsMergeRequested = true
	b.logEvent(t, types.User+" asks for it to be merged as it is")
	b.acceptOldTests(t, types.User)
}
