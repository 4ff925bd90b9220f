package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// PlanTask is one task of a plan file, and the line on which it starts.
type PlanTask struct {
	ID, Text, To string
	After        []string
	Line         int
}

var planKeys = []key[[]PlanTask]{
	{name: "tasks", required: "a list of tasks", holds: valueSchema{isNested: true}, set: (*decoder).readPlanTasks},
}

var planTaskKeys = []key[PlanTask]{
	{name: "text", required: "what is to be done", set: func(d *decoder, v value, t *PlanTask) { t.Text = d.readString(v) }},
	{name: "id", set: func(d *decoder, v value, t *PlanTask) { t.ID = cmp.Or(d.readLabel(v), defaultTaskID(t.Text)) }},
	{name: "to", set: func(d *decoder, v value, t *PlanTask) { t.To = d.readLabel(v) }},
	{name: "after", holds: wordListSchema, set: func(d *decoder, v value, t *PlanTask) {
		for _, item := range d.wordItems(v) {
			t.After = append(t.After, d.readLabel(item))
		}
	}},
}

// LoadPlan reads a plan file. Faults in its form come back together, as Problems.
// Whether its tasks fit the team and each other is for the caller to check.
func LoadPlan(path string) (tasks []PlanTask, err error) {
	data, err := readFile(path)
	if err != nil {
		return nil, Problems{{File: path, Message: fmt.Sprintf("%v; give the path of a plan file", err)}}
	}
	d := &decoder{file: path, reported: map[Problem]bool{}}
	if root, ok := d.parse(data); ok {
		decode(d, value{Node: root, key: "the plan", prefix: rootPrefix}, planKeys, &tasks)
	}
	if len(d.problems) > 0 {
		d.reportNoBreakSpace(data)
		slices.SortStableFunc(d.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		return nil, d.problems
	}
	return tasks, nil
}

func (d *decoder) readPlanTasks(section value, tasks *[]PlanTask) {
	lines := map[string]int{}
	for _, item := range d.listItems(section, "- {id: …, text: …, to: …}") {
		task := PlanTask{Line: item.Line}
		item.key = "this task"
		decode(d, item, planTaskKeys, &task)
		if line, twice := lines[task.ID]; twice && task.Text != "" {
			same := fmt.Sprintf("id %q", task.ID)
			if task.ID == defaultTaskID(task.Text) {
				same = "text"
			}
			d.fail(item, "this task has the same %s as the one on line %d; give each an id of its own", same, line)
		}
		lines[task.ID], *tasks = item.Line, append(*tasks, task)
	}
	if len(*tasks) == 0 && len(d.problems) == 0 {
		d.fail(section, "the plan has no task; add one as - {id: …, text: …, to: …}")
	}
}

// defaultTaskID names a task by its first words and a hash of all of them, so that the next
// run knows it again wherever it stands in the file and however its lines are broken.
func defaultTaskID(text string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(text), " ")))
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	start := strings.Join(words[:min(len(words), 3)], "-")
	return fmt.Sprintf("%s-%x", cmp.Or(strings.TrimRight(start[:min(len(start), 20)], "-"), "task"), sum[:4])
}
