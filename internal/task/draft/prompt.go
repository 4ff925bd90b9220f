package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crux/pkg/types"
)

// The limits for the lists in a prompt.
const (
	maxListedTasks  = 50
	maxListedFaults = 50
)

const instructions = `crux adds: draft a plan of tasks for the spec below. Do none of the work.
Your folder is a copy of the repository, which is discarded. Read what you need there. You cannot add tasks or ask anybody: ` +
	`where the spec is silent, decide, and put the decision in the task's text. The user reads the plan before anything starts.

Each task is done by an agent that sees the repository and the task's text, and neither the spec nor the other tasks. A good task:
- is one small commit, with its own tests, after which the project still works.
- has a text that stands alone: what to build, where, and the names and cases that the spec fixes.
- has in "after" only the tasks whose work it needs. All others run at the same time.
- has in "files" all that it may create or change, tests and lock files too. These are paths or globs from the project's folder: ` +
	`*.go is the top folder only, and **/*.go any depth. Tasks whose files overlap cannot run at once, so keep them narrow. ` +
	`Name an existing test file only if the task must change what that expects, since crux then stops guarding it. Put new tests in new files.
- has in "check" one command for sh that fails before the task and passes after it, such as a run of its new tests. ` +
	`It runs in the project's folder in a fresh checkout, with nobody there, and must end by itself and change nothing outside that.`

// replyFormat asks for JSON, in which a shell command needs no care and a wrapped line can be mended. Its
// example is no valid plan, so that a program that echoes the prompt gives none.
const replyFormat = `Answer with the whole plan in one fenced block of JSON, in this form:
{"tasks": [{"id": <one-short-word>, "title": <one line>, "after": [<id>], "files": [<glob>], "check": <command>, "text": <what to do>}]}`

func firstPrompt(spec Spec, p Project) string {
	parts := []string{
		instructions, p.describeGates(), p.describeRoles(), p.describeKnown(), replyFormat,
		fmt.Sprintf("The spec, from %s, is all that follows:", spec.Name), spec.Text,
	}
	return strings.Join(slices.DeleteFunc(parts, types.IsBlank), "\n\n")
}

func faultsPrompt(faults []string) string {
	listed := faults[:min(len(faults), maxListedFaults)]
	return "crux adds: the plan cannot be used yet.\n- " + strings.Join(listed, "\n- ") + "\n\n" + replyFormat
}

func (p Project) describeGates() string {
	text := "The project has no gates, so a task's check is all that tests it."
	if len(p.Work.Gates) > 0 {
		text = "Every task must also pass these gates, so a check need not repeat them:"
	}
	for _, gate := range p.Work.Gates {
		text += "\n- " + strings.TrimSpace(gate.Run)
	}
	if p.Work.Setup != "" {
		text += "\nThis runs before the gates and a check: " + strings.TrimSpace(p.Work.Setup)
	}
	return text
}

func (p Project) describeRoles() string {
	var roles []string
	agents := map[string][]types.AgentConfig{}
	for _, agent := range p.Team {
		if agent.Worktree {
			roles = append(roles, agent.Role)
			agents[agent.Role] = append(agents[agent.Role], agent)
		}
	}
	text := `This role does all the tasks, so leave out "to":`
	if len(agents) > 1 {
		text = `Give each task a "to" too, with one of these roles:`
	}
	for _, role := range slices.Compact(slices.Sorted(slices.Values(roles))) {
		text += fmt.Sprintf("\n- %s (agents: %d) %s", role, len(agents[role]), oneLine(agents[role][0].Instructions, 300))
	}
	return text
}

// describeKnown lists the newest tasks. A clash with an older one comes back as a fault.
func (p Project) describeKnown() string {
	if len(p.Known) == 0 {
		return ""
	}
	text := `These tasks exist already. Do not use their ids, or plan their work again. A new task may be "after" one of them:`
	for _, t := range p.Known[max(len(p.Known)-maxListedTasks, 0):] {
		text += fmt.Sprintf("\n- %s (%s) %s", t.ID, t.Status, oneLine(cmp.Or(t.Title, t.Text), 100))
	}
	return text
}

func oneLine(text string, length int) string {
	return types.Truncate(strings.Join(strings.Fields(text), " "), length)
}
