// Package plan has the decisions of `crux run`. The command itself only has the flags and prints.
//
//   - check.go checks a plan file against the team and the existing tasks.
//   - list.go does that for the tasks of a checklist (items.go) or of the forge's issues (issues.go).
//   - read.go reads a checklist's file, bases.go checks the tasks' own bases, and reverted.go finds the merged
//     tasks whose work is no longer in the base. They alone do I/O.
//   - until.go reads --until, and again.go says what --again does.
//   - order.go works out the order that --dry-run prints.
//   - outcome.go says whether a plan is done, has failed, needs a person or is still running.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/task"
	"crux/pkg/types"
)

// Tasks converts the entries of a plan file, without checking them.
func Tasks(entries []config.PlanTask) []types.PlannedTask {
	planned := make([]types.PlannedTask, len(entries))
	for i, entry := range entries {
		planned[i] = types.PlannedTask{
			ID: entry.ID, Text: entry.Text, To: entry.To, After: entry.After,
			Title: entry.Title, Priority: entry.Priority, Base: entry.Base, Check: entry.Check, Files: entry.Files,
		}
	}
	return planned
}

// Team returns the agents of the team file, and then the running ones that `crux add` has made.
func Team(configured []types.AgentConfig, running []api.Agent) []types.AgentConfig {
	team := slices.Clone(configured)
	for _, agent := range running {
		if !slices.ContainsFunc(configured, func(c types.AgentConfig) bool { return c.Name == agent.Name }) {
			team = append(team, types.AgentConfig{Name: agent.Name, Role: agent.Role, Worktree: agent.Worktree})
		}
	}
	return team
}

// Check validates the entries of a plan file, and returns the tasks to send to the supervisor.
// known are the tasks that exist already. The error is a config.Problems, with a line for each problem.
func Check(file string, entries []config.PlanTask, team []types.AgentConfig, known []types.Task) ([]types.PlannedTask, error) {
	planned := Tasks(entries)
	knownByID := types.TasksByID(known)
	indexByID := map[string]int{}
	for i, entry := range entries {
		indexByID[entry.ID] = i
	}
	// validate checks a range of the plan as if the rest of it existed, which narrows a problem down to a line.
	validate := func(from, to int) error {
		return task.ValidatePlan(planned[from:to], team, func(id string) bool {
			index, isInPlan := indexByID[id]
			return knownByID[id] != nil || isInPlan && (index < from || index >= to)
		})
	}

	var problems config.Problems
	addProblem := func(index int, err error) {
		if err != nil {
			problems = append(problems, config.Problem{File: file, Line: entries[index].Line, Message: err.Error()})
		}
	}
	for i := range planned {
		p := &planned[i]
		var roleErr error
		if p.To == "" {
			p.To, roleErr = DefaultRole(team, "to:")
		}
		addProblem(i, cmp.Or(roleErr, validate(i, i+1)))
		addProblem(i, reuseText(p, knownByID[p.ID]))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	if validate(0, len(planned)) == nil {
		return planned, nil
	}
	// Each task is valid alone, so there is a cycle. Report it at the task that closes it.
	last := sort.Search(len(planned), func(i int) bool { return validate(0, i+1) != nil })
	addProblem(last, validate(0, last+1))
	return nil, problems
}

// reuseText gives a planned task the text of the existing task with its id, if the two differ only
// in white space or by `crux task edit`. Another text is an error, unless the existing task has ended unmerged. existing may be nil.
func reuseText(planned *types.PlannedTask, existing *types.Task) error {
	if existing == nil || existing.Status.HasEndedUnmerged() {
		return nil
	}
	if !isSameText(existing, planned.Text) {
		advice := "give this one a new id"
		if !existing.Status.HasEnded() {
			advice += ", or change that one's text with `crux task edit " + types.ShellWord(planned.ID) + "`"
		}
		return fmt.Errorf("the id %q is that of another task, which is %s; %s", planned.ID, existing.Status, advice)
	}
	planned.Text = existing.Text
	return nil
}

// isSameText reports whether a task has or was added with a text, but for white space.
func isSameText(t *types.Task, text string) bool {
	words := strings.Fields(text)
	return slices.Equal(strings.Fields(t.Text), words) || slices.Equal(strings.Fields(t.OriginalText), words)
}

// DefaultRole returns the role for a task that names none: the only role that has worktrees.
// setting is the flag or key that the error tells the user to add.
func DefaultRole(team []types.AgentConfig, setting string) (string, error) {
	var roles []string
	for _, agent := range team {
		if agent.Worktree && !slices.Contains(roles, agent.Role) {
			roles = append(roles, agent.Role)
		}
	}
	switch len(roles) {
	case 0:
		return "", types.Invalidf("no agent has a worktree; add `worktree: true` to those that are to take tasks")
	case 1:
		return roles[0], nil
	}
	return "", types.Invalidf("several roles have worktrees; add %s with one of: %s", setting, strings.Join(roles, ", "))
}
