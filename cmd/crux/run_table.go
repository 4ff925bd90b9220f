package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/ui/format"
	"crux/pkg/types"
)

const (
	// maxProgressRows keeps the table compact on a tall terminal.
	maxProgressRows = 16
	// maxNameWidth is the room for a task's id, or for an agent's name.
	maxNameWidth = 24
)

// progressTable returns the live table of `crux run`: the counts, a row for each of the tasks that matter
// most, and what the others wait for. It leaves the last row and the last column of the terminal empty.
func progressTable(tasks []types.Task, clock string, width, height int) []string {
	lines := []string{colorize(bold, countByStatus(tasks)) + colorize(dim, " · "+clock)}
	room := min(height-2, maxProgressRows)
	shown, hidden := tasks, []types.Task(nil)
	if len(tasks) > room {
		shown, hidden = pickRows(tasks, max(room-1, 0))
	}
	var rows [][]cell
	for _, task := range shown {
		rows = append(rows, progressRow(task, width))
	}
	lines = append(lines, alignColumns(rows)...)
	if len(hidden) > 0 && room > 0 {
		lines = append(lines, colorize(dim, fmt.Sprintf("and %d more: %s", len(hidden), countBy(hidden, describeState))))
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width-1, "…")
	}
	return lines
}

// pickRows splits tasks into at most count that get a row, and the others. Both keep the plan's order.
func pickRows(tasks []types.Task, count int) (shown, hidden []types.Task) {
	byUrgency := slices.Clone(tasks)
	slices.SortStableFunc(byUrgency, func(a, b types.Task) int { return cmp.Compare(urgency(a), urgency(b)) })
	hasRow := map[string]bool{}
	for _, task := range byUrgency[:count] {
		hasRow[task.ID] = urgency(task) < onlyCounted
	}
	for _, task := range tasks {
		if hasRow[task.ID] {
			shown = append(shown, task)
		} else {
			hidden = append(hidden, task)
		}
	}
	return shown, hidden
}

// onlyCounted is the urgency of the tasks that get no row in a plan that is too long to show whole.
const onlyCounted = 5

// urgency orders tasks by their claim to a row, lowest first. What moves comes before what has stopped, which
// can grow to any number in a night.
func urgency(task types.Task) int {
	hasStarted := task.Status != types.TaskWaiting
	switch {
	case task.HasSucceeded() || task.Stranded || task.WaitsForRun():
		return onlyCounted
	case task.Status.HasEnded():
		return 3
	case task.NeedsPerson:
		return 2
	case hasStarted && (task.WaitsFor == nil || task.HasInheritedWait()):
		return 0
	case hasStarted:
		return 1
	case task.WaitsFor == nil || !isOrdinaryWait(task.WaitsFor):
		return 4
	}
	return onlyCounted
}

func progressRow(task types.Task, width int) []cell {
	detail := cell{format.OneLine(cmp.Or(task.Title, task.Text), width), dim}
	switch {
	case task.HasSucceeded() && withOutcome(task, "") != "":
		detail = cell{text: format.OneLine(withOutcome(task, ""), width)}
	case task.WaitsFor.NeedsPerson() && !task.WaitsForRun():
		// The command comes first, since a long question would push it off the screen.
		detail = cell{format.OneLine(strings.TrimPrefix(task.WaitsFor.Command+": "+task.WaitsFor.Text, ": "), width), magenta}
	case task.WaitsFor != nil:
		detail = cell{text: format.OneLine(task.WaitsFor.Text, width)}
	case task.Detail != "":
		detail = cell{text: format.OneLine(task.Detail, width)}
	}
	age := ""
	if !task.IsSettled() && task.Status != types.TaskWaiting {
		age = format.Age(task.Updated)
	}
	nameWidth := min(max(width/5, 4), maxNameWidth)
	return []cell{
		{text: format.OneLine(task.ID, nameWidth)}, {format.TaskStatus(task), taskColour(task)},
		{text: format.OneLine(task.Agent, nameWidth)}, {fmt.Sprintf("%3s", age), dim}, detail,
	}
}

// describeState returns a task's status, with the cause if it waits.
func describeState(task types.Task) string {
	if task.WaitsFor == nil || task.IsSettled() {
		return format.TaskStatus(task)
	}
	return fmt.Sprintf("%s (%s)", task.Status, task.WaitsFor.Cause)
}

// countByStatus returns a text such as "3 tasks: 2 merged, 1 working".
func countByStatus(tasks []types.Task) string {
	return types.Count(len(tasks), "task") + ": " + countBy(tasks, format.TaskStatus)
}

// countBy counts the tasks that have each label, in the order in which the labels first occur.
func countBy(tasks []types.Task, labelOf func(types.Task) string) string {
	var labels []string
	counts := map[string]int{}
	for _, task := range tasks {
		label := labelOf(task)
		counts[label]++
		if counts[label] == 1 {
			labels = append(labels, label)
		}
	}
	for i, label := range labels {
		labels[i] = fmt.Sprint(counts[label], " ", label)
	}
	return strings.Join(labels, ", ")
}
