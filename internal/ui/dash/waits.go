package dash

import (
	"slices"
	"strings"

	"crux/internal/api"
	"crux/pkg/types"
)

// The supervisor says why an agent or a task waits, and which command a person would run. This file finds
// the key that does the same as that command. It never looks at a wait's cause or text.

// reasonText returns why something waits or, if it does not, its detail line.
func reasonText(wait *types.WaitsFor, detail string) string {
	if wait != nil {
		return wait.Text
	}
	return detail
}

// keyAdvice says which key does what a command does. It returns "" if none does.
func keyAdvice(command string) string {
	is := func(name string) bool { return strings.HasPrefix(command, "crux "+name+" ") }
	switch {
	case is("approve"):
		return "press a to approve, or d to deny"
	case is("resume"):
		return "press u to resume"
	case is("restart") && !strings.HasSuffix(command, " --fresh"):
		return "press R to restart"
	case is("attach"):
		return "press o to go to its pane"
	case is("task merge"):
		return "press m to merge"
	case is("task retry"):
		return "press r to answer or retry"
	}
	return ""
}

// nextStep says what a person can do about a wait: a key, or else a command. wait may be nil.
func nextStep(wait *types.WaitsFor) string {
	switch {
	case wait == nil:
		return ""
	case keyAdvice(wait.Command) != "":
		return keyAdvice(wait.Command)
	case wait.Advice != "":
		return wait.Advice
	case wait.Command != "":
		return "run `" + wait.Command + "`"
	}
	return ""
}

// nextStepForTask is nextStep in the Tasks view. A task may have the wait of an agent, whose keys are in view 1.
func (m *model) nextStepForTask(t task) string {
	if t.WaitsFor == nil || keyAdvice(t.WaitsFor.Command) == "" {
		return nextStep(t.WaitsFor)
	}
	at := slices.IndexFunc(m.team.Agents, func(agent api.Agent) bool {
		return agent.WaitsFor != nil && agent.WaitsFor.Command == t.WaitsFor.Command
	})
	if at < 0 {
		return nextStep(t.WaitsFor)
	}
	return "select " + m.team.Agents[at].Name + " in view 1, and " + nextStep(t.WaitsFor)
}
