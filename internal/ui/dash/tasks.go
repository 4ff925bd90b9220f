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
	needsYou = iota
	waiting
	working
	checking
	ended
	stages
)

var stageNames = [stages]string{"Needs you", "Waiting", "Working", "Checking", "Ended"}

func stageOf(one task) int {
	switch {
	case one.NeedsPerson || one.Status == types.TaskFailed:
		return needsYou
	case one.Status.Ended():
		return ended
	case one.Status == types.TaskWaiting:
		return waiting
	case one.Status == types.TaskWorking:
		return working
	}
	return checking
}

// tasksView is the board, above the selected task. The selection follows its task
// from column to column.
type tasksView struct {
	m *model
	// version is "" until the tasks have come.
	version string
	err     error
	columns [stages][]task
	picked  string
	// tops holds the first card of each column that was last drawn.
	tops [stages]int
	page taskPage
}

// follow runs in every view, since the header counts the tasks that need a person.
func (v *tasksView) follow() {
	v.m.follow("tasks", v.m.outages, func(ctx context.Context, apply func(func())) {
		for after, gap := "", time.Duration(0); internal.Sleep(ctx, gap); gap = messagesGap {
			found, err := api.Tasks.Do(ctx, v.m.client, api.TasksRequest{After: after})
			after = found.Version
			switch {
			case err == nil:
				apply(func() { v.show(found) })
			case isOutage(err):
				internal.Sleep(ctx, redial)
			default:
				apply(func() { v.err = err })
				return
			}
		}
	})
}

func (v *tasksView) show(found api.TaskList) {
	v.version = found.Version
	v.err = nil
	v.columns = [stages][]task{}
	for _, one := range found.Tasks {
		v.columns[stageOf(one)] = append(v.columns[stageOf(one)], one)
	}
	slices.SortStableFunc(v.columns[ended], func(a, b task) int { return b.Updated.Compare(a.Updated) })
}

// at returns the place of the selected task, or -1 for both.
func (v *tasksView) at() (column, row int) {
	for column, cards := range v.columns {
		if row := slices.IndexFunc(cards, func(one task) bool { return one.ID == v.picked }); row >= 0 {
			return column, row
		}
	}
	return -1, -1
}

func (v *tasksView) selected() (task, bool) {
	if column, row := v.at(); row >= 0 {
		return v.columns[column][row], true
	}
	return task{}, false
}

func (v *tasksView) move(rows int) {
	if column, row := v.at(); row >= 0 {
		v.picked = v.columns[column][min(max(row+rows, 0), len(v.columns[column])-1)].ID
	}
}

// cross goes to the next column on one side that holds a task.
func (v *tasksView) cross(side int) {
	column, row := v.at()
	for column += side; column >= 0 && column < stages; column += side {
		if cards := v.columns[column]; len(cards) > 0 {
			v.picked = cards[min(max(row, 0), len(cards)-1)].ID
			return
		}
	}
}

func (v *tasksView) title() string {
	needy := len(v.columns[needsYou])
	return "Tasks" + when(needy > 0, fmt.Sprintf(" (%d)", needy))
}

// subject is nobody once the agent may have gone on to another task.
func (v *tasksView) subject() string {
	one, _ := v.selected()
	return when(one.Status == types.TaskWorking, one.Agent)
}

func (v *tasksView) keys() []binding {
	if v.page.open {
		return append(v.actions(), v.page.keys()...)
	}
	one, there := v.selected()
	const far = 1 << 30
	return append(v.actions(), []binding{
		{"enter", "open it, with its thread", when(there, "open"), v.onTask(func(task) { v.page.turnTo(aboutTab) })},
		{"v", "view its diff", when(one.Branch != "", "diff"), v.onTask(func(task) { v.page.turnTo(diffTab) })},
		{"L", "view its gates' logs", when(one.Branch != "", "logs"), v.onTask(func(task) { v.page.turnTo(gatesTab) })},
		{"n", "new task", "new", v.add},
		{"up k", "previous task", "", func() { v.move(-1) }},
		{"down j", "next task", "", func() { v.move(1) }},
		{"left h", "previous column", "", func() { v.cross(-1) }},
		{"right l", "next column", "", func() { v.cross(1) }},
		{"home g", "", "", func() { v.move(-far) }},
		{"end G", "", "", func() { v.move(far) }},
	}...)
}

func (v *tasksView) sync() {
	if v.picked == "" {
		v.cross(1)
	}
	if one, there := v.selected(); there {
		v.page.follow(v.m, one)
	} else {
		v.page = taskPage{}
	}
}

const (
	cardRows = 2
	// narrowest is the least width of a column, with its gap, in which a card says something.
	narrowest = 15
)

func (v *tasksView) draw(width, height int) []string {
	one, there := v.selected()
	longest := len(slices.MaxFunc(v.columns[:], func(a, b []task) int { return len(a) - len(b) }))
	switch {
	case v.err != nil:
		return box(dim, paint(bold, "Tasks"), "", paragraph(alarm, v.err.Error(), width-boxColumns), width, height)
	case longest == 0:
		return box(dim, paint(bold, "Tasks"), "", paragraph("", when(v.version != "", v.advice()), width-boxColumns), width, height)
	case v.page.open:
		return v.page.draw(one, v.m.nextStepForTask(one), width, height)
	}
	lines := v.board(width, max(min(longest, (height*3/5-2)/cardRows), 1))
	if there {
		lines = append(lines, preview(one, v.m.nextStepForTask(one), width, height-len(lines))...)
	}
	return lines
}

func (v *tasksView) advice() string {
	return "No tasks yet.\n\nA task is done on a branch of its own, and merged once it passes.\n\n" +
		cmp.Or(when(len(v.takers()) == 0, noTakers), "Press n to add one, or run `crux task add TEXT --to ROLE`.\n`crux run PLAN.yaml` adds a whole plan.")
}

// board draws the columns, or on a narrow screen those around the selected one.
// An empty column leaves its room to the others.
func (v *tasksView) board(width, cards int) []string {
	picked, _ := v.at()
	count := min(max(width/narrowest, 1), stages)
	first := min(max(picked-count/2, 0), stages-count)
	widths := [stages]int{}
	spare := width
	filled := 0
	for column := first; column < first+count; column++ {
		if len(v.columns[column]) == 0 {
			widths[column] = max(len(stageNames[column])+5, width/8)
			spare -= widths[column]
		} else {
			filled++
		}
	}
	lines := make([]string, cards*cardRows+2)
	gap := min(max(width/50, 1), 3)
	for column := first; column < first+count; column++ {
		if widths[column] == 0 {
			widths[column] = spare / filled
			spare = spare - widths[column]
			filled = filled - 1
		}
		for i, line := range fill(v.column(column, widths[column]-gap, cards), len(lines)) {
			lines[i] += fit(line, widths[column])
		}
	}
	return lines
}

func (v *tasksView) column(column, width, room int) []string {
	cards := v.columns[column]
	top := &v.tops[column]
	if len(cards) == 0 {
		return []string{rule(dim, paint(dim, stageNames[column]), "", width)}
	}
	if picked, row := v.at(); picked == column {
		*top = max(min(*top, row), row-room+1)
	}
	*top = max(min(*top, len(cards)-room), 0)
	name := paint(cmp.Or(when(column == needsYou, alarm), bold), stageNames[column])
	lines := []string{rule(dim, name+paint(dim, fmt.Sprint(" ", len(cards))), "", width)}
	for _, one := range cards[*top:min(*top+room, len(cards))] {
		lines = append(lines, card(one, one.ID == v.picked, width)...)
	}
	below := len(cards) - *top - room
	return append(lines, paint(dim, "  "+when(*top > 0, fmt.Sprintf("↑ %d ", *top))+when(below > 0, fmt.Sprintf("↓ %d", below))))
}

func card(one task, picked bool, width int) []string {
	style, sign := taskLook(one)
	id := oneLine(one.ID)
	who := oneLine(cmp.Or(one.Agent, one.To))
	text := "  " + oneLine(one.Text)
	status := when(width >= 26, " "+statusWords(one))
	if picked {
		return []string{
			paint(accent+";"+reverse+";"+bold, spread("▸ "+id+" "+who, status, width)),
			paint(accent+";"+reverse, fit(text, width)),
		}
	}
	return []string{spread(paint(style, sign)+" "+paint(bold, id)+" "+paint(dim, who), paint(style, status), width), fit(text, width)}
}

func statusWords(one task) string { return oneLine(strings.ReplaceAll(string(one.Status), "_", " ")) }

// taskLook gives each status a sign beside its colour, for terminals with none.
func taskLook(one task) (style, sign string) {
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
