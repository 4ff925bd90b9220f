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
	"crux/pkg/types"
)

type task = types.Task

// The board's columns.
const (
	columnNeedsYou = iota
	columnWaiting
	columnWorking
	columnChecking
	columnEnded
	columnCount
)

var columnNames = [columnCount]string{"Needs you", "Waiting", "Working", "Checking", "Ended"}

func columnOf(one task) int {
	switch {
	case one.NeedsPerson || one.Status == types.TaskFailed:
		return columnNeedsYou
	case one.Status.Ended():
		return columnEnded
	case one.Status == types.TaskWaiting:
		return columnWaiting
	case one.Status == types.TaskWorking:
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
	// tops holds the first card of each column that was last drawn.
	tops [columnCount]int
	page taskPage
}

// follow runs in every view, since the header counts the tasks that need a person.
func (v *tasksView) follow() {
	v.m.follow("tasks", v.m.outages, func(ctx context.Context, apply func(func())) {
		for after, delay := "", time.Duration(0); internal.Sleep(ctx, delay); delay = messagesInterval {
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
	for _, one := range found.Tasks {
		v.columns[columnOf(one)] = append(v.columns[columnOf(one)], one)
	}
	slices.SortStableFunc(v.columns[columnEnded], func(a, b task) int { return b.Updated.Compare(a.Updated) })
}

// position returns the place of the selected task, or -1 for both.
func (v *tasksView) position() (column, row int) {
	for column, cards := range v.columns {
		if row := slices.IndexFunc(cards, func(one task) bool { return one.ID == v.selectedID }); row >= 0 {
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

// moveColumn goes to the next column on one side that holds a task.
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

// selectedAgent is nobody once the agent may have gone on to another task.
func (v *tasksView) selectedAgent() string {
	one, _ := v.selected()
	return when(one.Status == types.TaskWorking, one.Agent)
}

func (v *tasksView) keys() []binding {
	if v.page.isOpen {
		return append(v.actionKeys(), v.page.keys()...)
	}
	one, ok := v.selected()
	const far = 1 << 30
	return append(v.actionKeys(), []binding{
		{"enter", "open it, with its thread", when(ok, "open"), v.withTask(func(task) { v.page.openTab(aboutTab) })},
		{"v", "view its diff", when(one.Branch != "", "diff"), v.withTask(func(task) { v.page.openTab(diffTab) })},
		{"L", "view its gates' logs", when(one.Branch != "", "logs"), v.withTask(func(task) { v.page.openTab(gatesTab) })},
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
	if one, ok := v.selected(); ok {
		v.page.follow(v.m, one)
	} else {
		v.page = taskPage{}
	}
}

const (
	cardRows = 2
	// minColumnWidth is the least width of a column, with its gap, in which a card says something.
	minColumnWidth = 15
)

func (v *tasksView) draw(width, height int) []string {
	one, ok := v.selected()
	longest := len(slices.MaxFunc(v.columns[:], func(a, b []task) int { return len(a) - len(b) }))
	switch {
	case v.err != nil:
		return box(dim, paint(bold, "Tasks"), "", paragraph(alarm, v.err.Error(), width-boxColumns), width, height)
	case longest == 0:
		return box(dim, paint(bold, "Tasks"), "", paragraph("", when(v.version != "", v.emptyText()), width-boxColumns), width, height)
	case v.page.isOpen:
		return v.page.draw(one, v.m.nextStepForTask(one), width, height)
	}
	lines := v.drawBoard(width, max(min(longest, (height*3/5-2)/cardRows), 1))
	if ok {
		lines = append(lines, drawPreview(one, v.m.nextStepForTask(one), width, height-len(lines))...)
	}
	return lines
}

func (v *tasksView) emptyText() string {
	return "No tasks yet.\n\nA task is done on a branch of its own, and merged once it passes.\n\n" +
		cmp.Or(when(len(v.taskAddresses()) == 0, noWorktreeAdvice), "Press n to add one, or run `crux task add TEXT --to ROLE`.\n`crux run PLAN.yaml` adds a whole plan.")
}

// drawBoard draws the columns, or on a narrow screen those around the selected one.
// An empty column leaves its room to the others.
func (v *tasksView) drawBoard(width, cards int) []string {
	picked, _ := v.position()
	count := min(max(width/minColumnWidth, 1), columnCount)
	first := min(max(picked-count/2, 0), columnCount-count)
	widths := [columnCount]int{}
	spare := width
	filled := 0
	for column := first; column < first+count; column++ {
		if len(v.columns[column]) == 0 {
			widths[column] = max(len(columnNames[column])+5, width/8)
			spare -= widths[column]
		} else {
			filled++
		}
	}
	lines := make([]string, cards*cardRows+2)
	delay := min(max(width/50, 1), 3)
	for column := first; column < first+count; column++ {
		if widths[column] == 0 {
			widths[column] = spare / filled
			spare = spare - widths[column]
			filled = filled - 1
		}
		for i, line := range fill(v.drawColumn(column, widths[column]-delay, cards), len(lines)) {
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
	if picked, row := v.position(); picked == column {
		*top = max(min(*top, row), row-room+1)
	}
	*top = max(min(*top, len(cards)-room), 0)
	name := paint(cmp.Or(when(column == columnNeedsYou, alarm), bold), columnNames[column])
	lines := []string{rule(dim, name+paint(dim, fmt.Sprint(" ", len(cards))), "", width)}
	for _, one := range cards[*top:min(*top+room, len(cards))] {
		lines = append(lines, drawCard(one, one.ID == v.selectedID, width)...)
	}
	below := len(cards) - *top - room
	return append(lines, paint(dim, "  "+when(*top > 0, fmt.Sprintf("↑ %d ", *top))+when(below > 0, fmt.Sprintf("↓ %d", below))))
}

func drawCard(one task, isSelected bool, width int) []string {
	style, sign := taskStyle(one)
	id := oneLine(one.ID)
	who := oneLine(cmp.Or(one.Agent, one.To))
	text := "  " + oneLine(one.Text)
	status := when(width >= 26, " "+statusText(one))
	if isSelected {
		return []string{
			paint(accent+";"+reverse+";"+bold, justify("▸ "+id+" "+who, status, width)),
			paint(accent+";"+reverse, fit(text, width)),
		}
	}
	return []string{justify(paint(style, sign)+" "+paint(bold, id)+" "+paint(dim, who), paint(style, status), width), fit(text, width)}
}

func statusText(one task) string { return oneLine(strings.ReplaceAll(string(one.Status), "_", " ")) }

// taskStyle gives each status a sign beside its colour, for terminals with none.
func taskStyle(one task) (style, sign string) {
	switch status := one.Status; {
	case status == types.TaskFailed:
		return alarm, "✗"
	case status == types.TaskNeedsInput:
		return alarm, "?"
	case one.NeedsPerson:
		return alarm, "!"
	case status == types.TaskMerged:
		return green, "✓"
	case status == types.TaskCancelled:
		return dim, "-"
	case status == types.TaskReverted:
		return dim, "↩"
	case one.Stranded:
		return red, "⊘"
	case status == types.TaskWaiting:
		return dim, "○"
	case status == types.TaskWorking:
		return amber, "●"
	}
	return amber, "◌"
}
