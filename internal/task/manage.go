package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

// maxRevivals keeps an orchestrator from retrying a hopeless task all night.
const maxRevivals = 5

// Add takes a plan, all of it or none, and returns its tasks.
func (b *Board) Add(from string, plan types.Plan) (added []types.Task, err error) {
	for _, t := range b.tasks {
		if plan.Key != "" && t.Progress.Key == plan.Key {
			added = append(added, t.Task)
		}
	}
	if len(added) > 0 && len(added) == len(plan.Tasks) {
		return added, nil
	}
	if err := b.admit(from, plan.Tasks); err != nil {
		return nil, err
	}
	added = []types.Task{}
	for _, planned := range b.withIDs(plan.Tasks) {
		t := b.byID[planned.ID]
		if t == nil {
			t = &store.Task{Task: types.Task{ID: planned.ID, From: from, Base: b.Work.Base, LeftOut: []types.LeftOut{}, Created: b.now()}}
			t.Progress.Seq = int64(len(b.tasks) + 1)
			b.tasks = append(b.tasks, t)
			b.byID[t.ID] = t
		}
		t.Progress.Key = plan.Key
		t.Progress.Manual = !b.Work.AutoMerge
		if t.Status == "" || t.Status.Lost() {
			t.Progress.Knows = t.Progress.Knows && t.Text == planned.Text
			t.Text = planned.Text
			t.To = planned.To
			t.After = append([]string{}, planned.After...)
			b.revive(t, from, "")
		}
		b.team.Keep(t)
		added = append(added, t.Task)
	}
	return added, nil
}

func (b *Board) admit(from string, planned []types.PlannedTask) error {
	var team []types.AgentConfig
	sender, _ := b.member(from)
	for _, m := range b.team.Members() {
		if sender.CanMessage == nil || slices.Contains(sender.CanMessage, m.Role) {
			team = append(team, m.AgentConfig)
		}
	}
	if err := ValidatePlan(planned, team, func(id string) bool { return b.byID[id] != nil }); err != nil {
		return err
	}
	// A task that is tried again can come to wait for one that waits for it.
	after := map[string][]string{}
	spelled := map[string]string{}
	for _, t := range b.tasks {
		after[t.ID] = t.After
		spelled[strings.ToLower(t.ID)] = t.ID
	}
	for _, p := range planned {
		if other, taken := spelled[strings.ToLower(p.ID)]; taken && other != p.ID { // on macOS they would share a branch
			return types.Invalidf("the ids %q and %q differ only in case; change one", p.ID, other)
		}
		spelled[strings.ToLower(p.ID)] = p.ID
		switch t := b.byID[p.ID]; {
		case t == nil:
		case t.Status.Lost():
			if err := b.mayRevive(t, from); err != nil {
				return err
			}
		case t.Text != p.Text:
			return types.Invalidf("the id %q is that of another task, which is %s; give this one a new id", p.ID, t.Status)
		default:
			continue
		}
		after[p.ID] = p.After
	}
	if cycle := findCycle(planned, after); cycle != "" {
		return types.Invalidf("with the earlier tasks, these would wait for each other in a cycle: %s", cycle)
	}
	return nil
}

// withIDs gives each task that has no id the next number that is free, in any case.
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

// Find returns one task.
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

func owns(who string, t *store.Task) error {
	if who != types.User && who != t.From {
		return fmt.Errorf("%w: task %s is %s's", api.ErrUserOnly, t.ID, t.From)
	}
	return nil
}

func (b *Board) mayRevive(t *store.Task, who string) error {
	if who != types.User && t.Progress.Revivals >= maxRevivals {
		return fmt.Errorf("%w: task %s has been tried again %d times", api.ErrUserOnly, t.ID, maxRevivals)
	}
	return owns(who, t)
}

// Retry gives a task that has stopped back to its agent, with more to tell it.
func (b *Board) Retry(t *store.Task, who, text string) error {
	switch {
	case t.Status == types.TaskMerged || t.Progress.Step != "" && !t.NeedsPerson:
		return fmt.Errorf("task %s is %s; only one that has failed, was cancelled or reverted, or waits for a person can be retried", t.ID, t.Status)
	case len(text) > maxText/2:
		return types.Invalidf("the text is over the limit of 256 KiB; put it in a file and name its path")
	}
	if err := b.mayRevive(t, who); err != nil {
		return err
	}
	if t.Progress.Step == collecting {
		if who != types.User {
			return fmt.Errorf("%w: task %s would lose some of its work", api.ErrUserOnly, t.ID)
		}
		t.Progress.Behind = append(t.Progress.Behind, types.LeftOut{Path: "./", Reason: "what could not be fetched from the worktree that " + t.Agent + " had"})
		t.Progress.Collected = true
		text = cmp.Or(text, t.Progress.Next)
	}
	b.revive(t, who, text)
	return nil
}

func (b *Board) revive(t *store.Task, who, text string) {
	if t.Commit != "" {
		startOver(t)
	}
	p := &t.Progress
	if who != types.User && t.Status != "" {
		p.Revivals++
	}
	if text == "" && t.Status == types.TaskFailed && p.Message != "" {
		text = "crux adds: this task is tried again. It had failed: " + t.Detail
	}
	t.Retries = 0
	t.Rounds = 0
	p.Next = text
	p.Vouched = false
	p.Head = ""
	p.Shown = ""
	b.move(t, queued, types.TaskWaiting, "")
}

// Forgot has an agent that has lost its conversation told its task again with the next message.
func (b *Board) Forgot(agent string) {
	for _, t := range b.tasks {
		if t.Agent == agent && t.Progress.Knows && t.Status != types.TaskMerged {
			t.Progress.Retell = true
			b.team.Keep(t)
		}
	}
}

// Cancel ends a task. Its branch stays.
func (b *Board) Cancel(t *store.Task, who string) error {
	switch step := t.Progress.Step; {
	case owns(who, t) != nil || t.Status == types.TaskCancelled:
		return owns(who, t)
	case t.Status == types.TaskMerged || step == landing && !t.NeedsPerson:
		return fmt.Errorf("task %s is merged, or about to be; undo it with `git revert`", t.ID)
	case step == inTurn || step == inReview:
		t.Progress.Retell = true
		b.team.Cancel(t.Progress.Message)
	}
	b.move(t, "", types.TaskCancelled, "")
	return nil
}

// Merge takes a person's word for a task, in place of its agent's and its
// reviewer's. The gates still have theirs.
func (b *Board) Merge(t *store.Task) error {
	switch {
	case t.Status == types.TaskMerged:
	case t.Commit != "":
		return fmt.Errorf("the work of task %s was taken out of %s; `%s` does it anew", t.ID, t.Base, command("retry", t))
	case t.Merging && t.NeedsPerson: // who may have cleared the way
		b.move(t, t.Progress.Step, t.Status, queueText)
	case t.Merging:
	case t.Progress.Step != "":
		return fmt.Errorf("task %s is %s; it can be merged once it has passed or stopped", t.ID, t.Status)
	case t.Branch == "" || t.Progress.Fresh:
		return fmt.Errorf("task %s never started, so there is nothing to merge", t.ID)
	case t.Progress.Head != "":
		t.Retries = 0
		t.Progress.Vouched = true
		b.enqueue(t)
	default:
		t.Retries = 0
		t.Progress.Vouched = true
		t.Progress.Next = ""
		t.Progress.Word = ""
		b.move(t, queued, types.TaskWaiting, "")
	}
	return nil
}

// Report takes an agent's word on the task that it works on or reviews. current
// is the message of its turn, if it has one.
func (b *Board) Report(agent string, current types.Message, report types.TaskReport) (*store.Task, error) {
	var t *store.Task
	switch report.Word {
	case wordDone, wordNeedsInput:
		t = b.latest[agent]
		// A person may have answered it in the pane.
		if t != nil && t.Status == types.TaskNeedsInput && report.Word == wordDone {
			t.Progress.Message = current.ID
			t.Progress.Head = ""
			t.Progress.Vouched = false
			b.move(t, inTurn, types.TaskWorking, "")
		}
		if t == nil || t.Progress.Step != inTurn {
			return nil, fmt.Errorf("%s is not working on a task; just give your answer", agent)
		}
		t.Progress.CommitMessage = cmp.Or(types.Truncate(strings.TrimSpace(report.CommitMessage), maxNote), t.Progress.CommitMessage)
	case wordPass, wordChanges:
		at := slices.IndexFunc(b.open, func(t *store.Task) bool {
			return t.Progress.Step == inReview && t.Thread == current.Thread && b.mayReview(agent, t)
		})
		if at < 0 {
			return nil, fmt.Errorf("%s is not reviewing a task; for a task of your own, report done or needs_input", agent)
		}
		t = b.open[at]
	default:
		return nil, types.Invalidf("%q is no report; use done or needs_input for your own task, and pass or changes for a review", report.Word)
	}
	t.Progress.Word, t.Progress.Note = report.Word, types.Truncate(report.Note, maxNote)
	b.team.Keep(t)
	return t, nil
}
