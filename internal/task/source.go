package task

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/store"
)

// This file has the rules for a task that comes from a checklist or from an issue.

// taskText returns a task's text for an agent, with the headings that it stands under.
func taskText(t *store.Task, agent Member) string {
	if t.Place == nil || len(t.Place.Under) == 0 || agent.IsInterpreter {
		return t.Text
	}
	return t.Text + "\ncrux adds: in its checklist, that task stands under: " + strings.Join(t.Place.Under, " > ")
}

// describeChecklist keeps a model to its own item. Ticks on lines next to each other would conflict.
func describeChecklist(t *store.Task) string {
	if t.Place == nil || !filepath.IsLocal(t.Place.File) {
		return ""
	}
	return fmt.Sprintf("The task is one item of the checklist %s. Do no other item, and tick nothing there. ", t.Place.File)
}

// wouldRunIssue reports whether an agent would run the text of an issue, which is prose and may be a stranger's.
func wouldRunIssue(t *store.Task, agent Member) bool { return t.Issue != 0 && agent.IsInterpreter }

// candidatesFor returns the agents at a task's address that may take it. If that leaves only interpreters for an
// issue, it returns those, and refuseIssue then says why the task fails.
func (b *Board) candidatesFor(t *store.Task) []Member {
	agents := b.agentsFor(t.To)
	if others := slices.DeleteFunc(slices.Clone(agents), func(m Member) bool { return wouldRunIssue(t, m) }); len(others) > 0 {
		return others
	}
	return agents
}

func (b *Board) refuseIssue(t *store.Task) {
	b.fail(t, fmt.Sprintf("%s is a shell or a REPL, and would run the issue's text; `%s --to AGENT` gives it to another",
		t.Agent, taskCommand("retry", t)))
}
