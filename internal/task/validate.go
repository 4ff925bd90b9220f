package task

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crux/pkg/types"
)

// maxTextBytes leaves room in a message for a diff or a gate's output beside the task.
const maxTextBytes = types.MaxMessageSize / 2

// ValidatePlan reports the first thing that is wrong with a plan. exists knows the ids
// of the tasks from before it.
func ValidatePlan(planned []types.PlannedTask, team []types.AgentConfig, exists func(id string) bool) error {
	after := map[string][]string{}
	for _, t := range planned {
		if _, isDuplicate := after[t.ID]; isDuplicate && t.ID != "" {
			return types.Invalidf("two tasks have the id %q; give each its own", t.ID)
		}
		after[t.ID] = t.After
	}
	for _, t := range planned {
		if problem := problemOf(t, team); problem != "" {
			return types.Invalidf("%s %s", strings.TrimSpace("the task "+t.ID), problem)
		}
		for _, id := range t.After {
			if _, known := after[id]; id == "" || !known && !exists(id) {
				return types.Invalidf("%s is after %q, which is no task's id", strings.TrimSpace("the task "+t.ID), id)
			}
		}
	}
	if cycle := findCycle(planned, after); cycle != "" {
		return types.Invalidf("these tasks wait for each other in a cycle: %s; remove one of the afters", cycle)
	}
	return nil
}

func problemOf(t types.PlannedTask, team []types.AgentConfig) string {
	switch {
	case len(t.ID) > 100 || strings.HasPrefix(t.ID, "-") || strings.ContainsFunc(t.ID, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return "has an id that cannot be typed; use one short word, such as parser-tests"
	case strings.TrimSpace(types.Printable(t.Text)) == "":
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
	return fmt.Sprintf("is for %q, where no agent has `worktree: true`; use one of %s", t.To, strings.Join(slices.Compact(slices.Sorted(slices.Values(addresses))), ", "))
}

func canTakeTasksFor(agent types.AgentConfig, address string) bool {
	return agent.Worktree && (agent.Name == address || agent.Role == address)
}
