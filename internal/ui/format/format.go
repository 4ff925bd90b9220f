// Package format turns values into the short texts that the CLI, the dashboard and the MCP tools show.
// It does no I/O and adds no colour.
package format

import (
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
)

// OneLine joins the lines of text, drops its control characters, and cuts it to a width on screen.
func OneLine(text string, width int) string {
	text = text[:min(len(text), 8*width)] // a text can be megabytes long
	return runewidth.Truncate(strings.Join(strings.Fields(types.StripControls(text)), " "), width, "…")
}

// Amount shortens a large number to "12k" or "1.2M". It returns "-" for 0.
func Amount(n int64) string {
	switch {
	case n == 0:
		return "-"
	case n < 1000:
		return fmt.Sprint(n)
	case n < 1e6:
		return fmt.Sprintf("%dk", n/1000)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// Age returns the time that has passed in its largest unit, such as "45s" or "3h".
func Age(since time.Time) string {
	age := max(time.Since(since), 0)
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds", age/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dd", age/(24*time.Hour))
	}
}

// ContextUse says how full an agent's context is, rounded up: as a percentage, or in
// thousands of tokens if the window is unknown. It returns "-" if the agent reports no tokens.
func ContextUse(tokens, window int64) string {
	switch {
	case tokens == 0:
		return "-"
	case window == 0:
		return fmt.Sprintf("%dk", (tokens+999)/1000)
	default:
		return fmt.Sprintf("%d%%", (100*tokens+window-1)/window)
	}
}

// TaskStatus returns a task's status, or "stranded" if it waits for a task that ended unmerged.
func TaskStatus(task types.Task) string {
	if task.Stranded {
		return "stranded"
	}
	return string(task.Status)
}

// TaskDetail returns a task's detail or, if it has one, the wait that it inherits from its agent or
// from an earlier task. A task's own wait is part of its detail already.
func TaskDetail(task types.Task) string {
	if task.HasInheritedWait() {
		return task.WaitsFor.String()
	}
	return task.Detail
}

// AgentDetail returns an agent's detail or, if that is empty, what it waits for. wait may be nil.
func AgentDetail(detail string, wait *types.WaitsFor) string {
	if detail == "" && wait != nil {
		return wait.String()
	}
	return detail
}
