package dash

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal"
	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

type task = types.Task

// The board's columns.
const (
	columnNeedsYou = iota
	columnWaiting
	columnWorking
	columnChecking
	columnProposed
	columnEnded
	columnCount
)

var columnNames = [columnCount]string{"Needs you", "Waiting", "Working", "Checking", "Proposed", "Ended"}

func columnOf(t task) int {
	switch {
	case t.NeedsPerson || t.Status == types.TaskFailed:
		return columnNeedsYou
	case t.Status.HasEnded():
		return columnEnded
	case t.Status == types.TaskProposed:
		return columnProposed
	case t.Status == types.TaskWaiting:
		return columnWaiting
	case t.Status == types.TaskWorking:
		return columnWorking
	}
	return columnChecking
}

// tasksView is the board, above the selected task. The selection follows its task
// from column to column.
type tasksView struct {
	m *model
	// version is "" until the tasks have come.
	version    string
	err        error
	columns    [columnCount][]task
	selectedID string
	// tops holds, for each column, the index of the first visible card.
	tops [columnCount]int
	page taskPage
}

// follow keeps the tasks up to date. It runs in every view, since the header counts the tasks that need a person.
func (v *tasksView) follow() {
	v.m.follow("tasks", v.m.outages, func(ctx context.Context, apply func(func())) {
		after := ""
		for delay := time.Duration(0); internal.Sleep(ctx, delay); delay = messagesInterval {
			found, err := api.Tasks.Do(ctx, v.m.client, api.TasksRequest{After: after})
			after = found.Version
			switch {
			case err == nil:
				apply(func() { v.setTasks(found) })
			case isOutage(err):
				internal.Sleep(ctx, reconnectDelay)
			default:
				apply(func() { v.err = err })
				return
			}
		}
	})
}

func (v *tasksView) setTasks(found api.TaskList) {
	v.version = found.Version
	v.err = nil
	v.columns = [columnCount][]task{}
	for _, t := range found.Tasks {
		v.columns[columnOf(t)] = append(v.columns[columnOf(t)], t)
	}
	slices.SortStableFunc(v.columns[columnEnded], func(a, b task) int { return b.Updated.Compare(a.Updated) })
}

// position returns the column and the row of the selected task, or -1 for both.
func (v *tasksView) position() (column, row int) {
	for column, cards := range v.columns {
		if row := slices.IndexFunc(cards, func(t task) bool { return t.ID == v.selectedID }); row >= 0 {
			return column, row
		}
	}
	return -1, -1
}

func (v *tasksView) selected() (task, bool) {
	if column, row := v.position(); row >= 0 {
		return v.columns[column][row], true
	}
	return task{}, false
}

func (v *tasksView) move(rows int) {
	if column, row := v.position(); row >= 0 {
		v.selectedID = v.columns[column][min(max(row+rows, 0), len(v.columns[column])-1)].ID
	}
}

// moveColumn selects the nearest column that has a task, to the left for -1 and to the right for 1.
func (v *tasksView) moveColumn(side int) {
	column, row := v.position()
	for column += side; column >= 0 && column < columnCount; column += side {
		if cards := v.columns[column]; len(cards) > 0 {
			v.selectedID = cards[min(max(row, 0), len(cards)-1)].ID
			return
		}
	}
}

func (v *tasksView) title() string {
	count := len(v.columns[columnNeedsYou])
	return "Tasks" + when(count > 0, fmt.Sprintf(" (%d)", count))
}

// selectedAgent returns the task's agent only while it works on it. After that, it may have another task.
func (v *tasksView) selectedAgent() string {
	t, _ := v.selected()
	return when(t.Status == types.TaskWorking, t.Agent)
}

func (v *tasksView) keys() []binding {
	if v.page.isOpen {
		return append(v.actionKeys(), v.page.keys()...)
	}
	t, ok := v.selected()
	const far = 1 << 30
	return append(v.actionKeys(), []binding{
		{"enter", "open it, with its thread", when(ok, "open"), v.withTask(func(task) { v.page.openTab(aboutTab) })},
		{"S", "read its story", when(ok, "story"), v.withTask(func(task) { v.page.openTab(storyTab) })},
		{"v", "view its diff", when(t.Branch != "", "diff"), v.withTask(func(task) { v.page.openTab(diffTab) })},
		{"L", "view its gates' logs", when(t.Branch != "", "logs"), v.withTask(func(task) { v.page.openTab(gatesTab) })},
		{"n", "new task", "new", v.add},
		{"up k", "previous task", "", func() { v.move(-1) }},
		{"down j", "next task", "", func() { v.move(1) }},
		{"left h", "previous column", "", func() { v.moveColumn(-1) }},
		{"right l", "next column", "", func() { v.moveColumn(1) }},
		{"home g", "", "", func() { v.move(-far) }},
		{"end G", "", "", func() { v.move(far) }},
	}...)
}

func (v *tasksView) sync() {
	if v.selectedID == "" {
		v.moveColumn(1)
	}
	if t, ok := v.selected(); ok {
		v.page.follow(v.m, t)
	} else {
		v.page = taskPage{}
	}
}

const (
	cardRows = 2
	// minColumnWidth is the narrowest column, with its gap, in which a card is still legible.
	minColumnWidth = 15
)

func (v *tasksView) draw(width, height int) []string {
	t, ok := v.selected()
	longest := len(slices.MaxFunc(v.columns[:], func(a, b []task) int { return len(a) - len(b) }))
	switch {
	case v.err != nil:
		return box(dim, paint(bold, "Tasks"), "", paragraph(alarm, v.err.Error(), width-boxColumns), width, height)
	case longest == 0:
		return box(dim, paint(bold, "Tasks"), "", paragraph("", when(v.version != "", v.emptyText()), width-boxColumns), width, height)
	case v.page.isOpen:
		return v.page.draw(t, v.m.nextStepForTask(t), width, height)
	}
	lines := v.drawBoard(width, max(min(longest, (height*3/5-2)/cardRows), 1))
	if ok {
		lines = append(lines, drawPreview(t, v.m.nextStepForTask(t), width, height-len(lines))...)
	}
	return lines
}

func (v *tasksView) emptyText() string {
	const intro = "No tasks yet.\n\nA task is done on a branch of its own, and merged once it passes.\n\n"
	if len(v.taskAddresses()) == 0 {
		return intro + noWorktreeAdvice
	}
	return intro + "Press n to add one, or run `crux task add TEXT --to ROLE`.\n`crux run PLAN.yaml` adds a whole plan."
}

// shownColumns returns the columns that fit. Most teams propose nothing, so that column shows only while it has
// a task. A narrow screen loses the empty ones first, and then those far from the selected one.
func (v *tasksView) shownColumns(width int) (columns []int) {
	room := max(width/minColumnWidth, 1)
	for column, cards := range v.columns {
		if column != columnProposed || len(cards) > 0 {
			columns = append(columns, column)
		}
	}
	for i := len(columns) - 1; i >= 0 && len(columns) > room; i-- {
		if len(v.columns[columns[i]]) == 0 {
			columns = slices.Delete(columns, i, i+1)
		}
	}
	selected, _ := v.position()
	count := min(room, len(columns))
	first := min(max(slices.Index(columns, selected)-count/2, 0), len(columns)-count)
	return columns[first : first+count]
}

// drawBoard draws the columns. An empty one leaves its room to the others.
func (v *tasksView) drawBoard(width, cards int) []string {
	shown := v.shownColumns(width)
	widths := [columnCount]int{}
	spare := width
	filled := 0
	for _, column := range shown {
		if len(v.columns[column]) == 0 {
			widths[column] = max(len(columnNames[column])+5, width/8)
			spare -= widths[column]
		} else {
			filled++
		}
	}
	lines := make([]string, cards*cardRows+2)
	gap := min(max(width/50, 1), 3)
	for _, column := range shown {
		if widths[column] == 0 {
			widths[column] = spare / filled
			spare -= widths[column]
			filled--
		}
		for i, line := range fill(v.drawColumn(column, widths[column]-gap, cards), len(lines)) {
			lines[i] += fit(line, widths[column])
		}
	}
	return lines
}

func (v *tasksView) drawColumn(column, width, room int) []string {
	cards := v.columns[column]
	top := &v.tops[column]
	if len(cards) == 0 {
		return []string{rule(dim, paint(dim, columnNames[column]), "", width)}
	}
	if selected, row := v.position(); selected == column {
		*top = max(min(*top, row), row-room+1)
	}
	*top = max(min(*top, len(cards)-room), 0)
	name := paint(cmp.Or(when(column == columnNeedsYou, alarm), bold), columnNames[column])
	lines := []string{rule(dim, name+paint(dim, fmt.Sprint(" ", len(cards))), "", width)}
	for _, t := range cards[*top:min(*top+room, len(cards))] {
		lines = append(lines, drawCard(t, t.ID == v.selectedID, width)...)
	}
	below := len(cards) - *top - room
	return append(lines, paint(dim, "  "+when(*top > 0, fmt.Sprintf("↑ %d ", *top))+when(below > 0, fmt.Sprintf("↓ %d", below))))
}

func drawCard(t task, isSelected bool, width int) []string {
	style, sign := taskStyle(t)
	id := oneLine(t.ID)
	who := oneLine(cmp.Or(t.Agent, t.To))
	text := "  " + when(len(t.Risks) > 0, "["+oneLine(t.ListRisks())+"] ") + oneLine(format.TaskTitle(t))
	status := when(width >= 26, " "+statusText(t))
	if isSelected {
		return []string{
			paint(highlight, justify("▸ "+id+" "+who, status, width)),
			paint(accent+";"+reverse, fit(text, width)),
		}
	}
	title := paint(style, sign) + " " + paint(bold, id) + " " + paint(dim, who)
	return []string{justify(title, paint(style, status), width), fit(text, width)}
}

func statusText(t task) string { return oneLine(strings.ReplaceAll(string(t.Status), "_", " ")) }

// taskStyle returns a task's colour, and a sign for terminals without colour.
func taskStyle(t task) (style, sign string) {
	status := t.Status
	switch {
	case status == types.TaskFailed:
		return alarm, "✗"
	case status == types.TaskNeedsInput:
		return alarm, "?"
	case t.NeedsPerson:
		return alarm, "!"
	case status == types.TaskMerged:
		return green, "✓"
	case status == types.TaskProposed:
		return green, "↗"
	case status == types.TaskCancelled:
		return dim, "-"
	case status == types.TaskReverted:
		return dim, "↩"
	case t.Stranded:
		return red, "⊘"
	case status == types.TaskWaiting:
		return dim, "○"
	case status == types.TaskWorking:
		return amber, "●"
	}
	return amber, "◌"
}
