package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crux/pkg/types"
)

// maxTextBytes is the limit for a task's text. It leaves room in a message for a diff or a gate's output.
const maxTextBytes = types.MaxMessageSize / 2

// ValidatePlan returns the first problem of a plan, or nil. exists reports whether an id is that of a task
// outside the plan.
func ValidatePlan(planned []types.PlannedTask, team []types.AgentConfig, exists func(id string) bool) error {
	after := map[string][]string{}
	for _, t := range planned {
		if _, isDuplicate := after[t.ID]; isDuplicate && t.ID != "" {
			return types.Invalidf("two tasks have the id %q; give each its own", t.ID)
		}
		after[t.ID] = t.After
	}
	for _, t := range planned {
		if problem := cmp.Or(problemOf(t, team), problemOfOptions(t)); problem != "" {
			return types.Invalidf("%s %s", strings.TrimSpace("the task "+t.ID), problem)
		}
		for _, id := range t.After {
			_, isPlanned := after[id]
			if id == "" || !isPlanned && !exists(id) {
				return types.Invalidf("%s is after %q, but no task has that id", strings.TrimSpace("the task "+t.ID), id)
			}
		}
	}
	if cycle := findCycle(planned, after); cycle != "" {
		return types.Invalidf("these tasks wait for each other in a cycle: %s; remove one of these dependencies", cycle)
	}
	return nil
}

// problemOf says what is wrong with one task, as the end of a sentence. It returns "" if nothing is.
func problemOf(t types.PlannedTask, team []types.AgentConfig) string {
	switch {
	case !isValidID(t.ID):
		return "has an id that cannot be typed; use one short word, such as parser-tests"
	case strings.TrimSpace(types.StripControls(t.Text)) == "":
		return "has no text"
	case len(t.Text) > maxTextBytes:
		return "is over the limit of 512 KiB; put the text in a file and name its path"
	case slices.ContainsFunc(team, func(agent types.AgentConfig) bool { return canTakeTasksFor(agent, t.To) }):
		return ""
	}
	var addresses []string
	for _, agent := range team {
		if agent.Worktree {
			addresses = append(addresses, agent.Role, agent.Name)
		}
	}
	if addresses == nil {
		return "needs an agent with a worktree; add `worktree: true` to one in the team file, and run `crux reload`"
	}
	slices.Sort(addresses)
	return fmt.Sprintf("is for %q, where no agent has `worktree: true`; use one of %s", t.To, strings.Join(slices.Compact(addresses), ", "))
}

// isValidID reports whether an id can be typed as one argument of a command.
func isValidID(id string) bool {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return len(id) <= 100 && !strings.HasPrefix(id, "-") && !strings.ContainsFunc(id, isBlank)
}

func canTakeTasksFor(agent types.AgentConfig, address string) bool {
	return agent.Worktree && (agent.Name == address || agent.Role == address)
}
