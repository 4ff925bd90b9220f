package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"crux/internal/config"
	"crux/internal/task"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// loadPlan reads a plan and holds it against the team and the tasks that there are.
func (a *app) loadPlan(ctx context.Context, path string, cfg *config.Config, known []types.Task) ([]types.PlannedTask, error) {
	written, err := config.LoadPlan(path)
	if err != nil {
		return nil, err
	}
	team := a.withAdded(cfg.Agents)
	planned := make([]types.PlannedTask, len(written))
	places := map[string]int{}
	for i, w := range written {
		planned[i] = types.PlannedTask{ID: w.ID, Text: w.Text, To: w.To, After: w.After}
		places[w.ID] = i
	}
	if err := markReverted(ctx, cfg, known, planned); err != nil {
		return nil, err
	}
	byID := types.TasksByID(known)
	// Checking a part of the plan, with the rest taken as given, finds a fault's line.
	check := func(from, to int) error {
		return task.Check(planned[from:to], team, func(id string) bool {
			place, inPlan := places[id]
			return byID[id] != nil || inPlan && (place < from || place >= to)
		})
	}
	var problems config.Problems
	for i, w := range written {
		err = nil
		if w.To == "" {
			planned[i].To, err = onlyTaker(team, "to:")
		}
		if err = cmp.Or(err, check(i, i+1)); err != nil {
			problems = append(problems, config.Problem{File: path, Line: w.Line, Message: err.Error()})
		}
		switch old := byID[w.ID]; {
		case old == nil || old.Status.Lost():
		case slices.Equal(strings.Fields(old.Text), strings.Fields(w.Text)):
			planned[i].Text = old.Text // breaking its lines anew makes no other task
		default:
			problems = append(problems, config.Problem{File: path, Line: w.Line,
				Message: fmt.Sprintf("the id %q is that of another task, which is %s; give this one a new id", w.ID, old.Status)})
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	if check(0, len(planned)) == nil {
		return planned, nil
	}
	// What is left is a cycle, and this task closes it.
	last := sort.Search(len(planned), func(i int) bool { return check(0, i+1) != nil })
	return nil, config.Problems{{File: path, Line: written[last].Line, Message: check(0, last+1).Error()}}
}

// withAdded gives the team with the members that `crux add` has made.
func (a *app) withAdded(team []types.AgentConfig) []types.AgentConfig {
	for _, member := range a.knownAgents() {
		if !slices.ContainsFunc(team, func(agent types.AgentConfig) bool { return agent.Name == member.Name }) {
			team = append(team, types.AgentConfig{Name: member.Name, Role: member.Role, Worktree: member.Worktree})
		}
	}
	return team
}

// plannedStep is a task in what `crux run --dry-run --json` prints. Those of one Step
// can run at once; 0 is for one that is merged. Status is "" for a new task.
type plannedStep struct {
	ID     string           `json:"id"`
	Text   string           `json:"text"`
	To     string           `json:"to"`
	After  []string         `json:"after"`
	Step   int              `json:"step"`
	Status types.TaskStatus `json:"status"`
}

func inOrder(planned []types.PlannedTask, known []types.Task) (order []plannedStep) {
	after := map[string][]string{}
	steps := map[string]int{}
	statuses := map[string]types.TaskStatus{}
	for _, p := range planned {
		after[p.ID] = p.After
	}
	for _, old := range known {
		statuses[old.ID] = old.Status
		if _, replanned := after[old.ID]; !replanned || !old.Status.Lost() {
			after[old.ID] = old.After
		}
		if old.Status == types.TaskMerged {
			steps[old.ID] = 0
		}
	}
	var stepOf func(id string) int
	stepOf = func(id string) int {
		if _, done := steps[id]; !done {
			steps[id] = 1
			for _, before := range after[id] {
				steps[id] = max(steps[id], stepOf(before)+1)
			}
		}
		return steps[id]
	}
	for _, p := range planned {
		order = append(order, plannedStep{p.ID, p.Text, p.To, append([]string{}, after[p.ID]...), stepOf(p.ID), statuses[p.ID]})
	}
	slices.SortStableFunc(order, func(a, b plannedStep) int { return cmp.Compare(a.Step, b.Step) })
	return order
}

func (a *app) printOrder(planned []types.PlannedTask, known []types.Task) error {
	order := inOrder(planned, known)
	if a.json {
		return printJSON(order)
	}
	var rows [][]cell
	for _, s := range order {
		step := strconv.Itoa(s.Step)
		if s.Step == 0 {
			step = "skip"
		}
		rows = append(rows, []cell{
			{text: step}, {s.ID, bold}, {text: s.To}, {text: cmp.Or(format.OneLine(strings.Join(s.After, ", "), 60), "-")},
			{text: cmp.Or(string(s.Status), "new")}, {text: format.OneLine(s.Text, 60)},
		})
	}
	printTable([]string{"STEP", "ID", "TO", "AFTER", "STATUS", "TEXT"}, rows)
	_, err := fmt.Println("The plan is valid. Nothing was started.")
	return err
}
