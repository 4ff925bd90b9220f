package task

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"crux/internal/config"
	"crux/internal/store"
	"crux/pkg/types"
)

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
