package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"crux/pkg/types"
)

// PlanTask is one task of a plan file, and the line on which it starts.
type PlanTask struct {
	ID, Text, To string
	After        []string
	// These are as in types.PlannedTask.
	Title, Base, Check string
	Priority           int
	Files              []string
	Line               int
}

func planKeys(tasks *[]PlanTask) []key {
	return []key{
		{
			name:     "tasks",
			required: "a list of tasks",
			bind:     customVar(tasks, listSchema(sectionSchema(planTaskKeys)), (*decoder).readPlanTasks),
		},
	}
}

func planTaskKeys(t *PlanTask) []key {
	return []key{
		{name: "text", required: "what is to be done", bind: stringVar(&t.Text)},
		{name: "id", bind: lineVar(&t.ID)},
		{name: "to", bind: lineVar(&t.To)},
		{name: "after", bind: customVar(&t.After, wordListSchema, (*decoder).readTaskIDs)},
		{name: "title", bind: customVar(&t.Title, stringSchema, (*decoder).readTitle)},
		{name: "priority", bind: nonNullVar(&t.Priority, stringSchema, (*decoder).readTaskPriority)},
		{name: "base", bind: lineVar(&t.Base)},
		{name: "check", bind: shellCommandVar(&t.Check)},
		{name: "files", bind: globsVar(&t.Files)},
	}
}

// LoadPlan reads a plan file. All mistakes in it are returned together, as Problems.
// The caller has to check that the tasks fit the team and each other.
func LoadPlan(path string) ([]PlanTask, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, Problems{{File: path, Message: fmt.Sprintf("%v; give the path of a plan file", err)}}
	}
	return ParsePlan(path, data)
}

// ParsePlan is LoadPlan for a plan's text. name stands for its file in a problem.
func ParsePlan(name string, data []byte) ([]PlanTask, error) {
	var tasks []PlanTask
	d := &decoder{file: name, reported: map[Problem]bool{}}
	if err := d.decodeFile(data, "the plan", planKeys(&tasks)); err != nil {
		return nil, err
	}
	return tasks, nil
}

func (d *decoder) readPlanTasks(section value) (tasks []PlanTask) {
	lines := map[string]int{} // by the id of a task
	for _, item := range d.listItems(section, "- {id: …, text: …, to: …}") {
		task := PlanTask{Line: item.Line}
		item.key = "this task"
		d.decodeSection(item, planTaskKeys(&task))
		task.ID = cmp.Or(task.ID, defaultTaskID(task.Text))
		line, isRepeat := lines[task.ID]
		if isRepeat && task.Text != "" {
			same := fmt.Sprintf("id %q", task.ID)
			if task.ID == defaultTaskID(task.Text) {
				same = "text"
			}
			d.fail(item, "this task has the same %s as the one on line %d; give each an id of its own", same, line)
		}
		lines[task.ID] = item.Line
		tasks = append(tasks, task)
	}
	if len(tasks) == 0 && len(d.problems) == 0 {
		d.fail(section, "the plan has no task; add one as - {id: …, text: …, to: …}")
	}
	return tasks
}

func (d *decoder) readTaskIDs(v value) (ids []string) {
	for _, item := range d.wordItems(v) {
		ids = append(ids, d.readLine(item))
	}
	return ids
}

// readTitle joins the lines of a folded YAML block.
func (d *decoder) readTitle(v value) string {
	return strings.Join(strings.Fields(d.readString(v)), " ")
}

func (d *decoder) readTaskPriority(v value) int {
	text, ok := d.scalar(v)
	if !ok {
		return 0
	}
	priority, err := types.ParseTaskPriority(text)
	if err != nil {
		d.fail(v, "%v", err)
	}
	return priority
}

// defaultTaskID names a task by its first words and a hash of all its words. The next run
// then recognizes the task, even if it has moved in the file or its lines are broken differently.
func defaultTaskID(text string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(text), " ")))
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	start := strings.Join(words[:min(len(words), 3)], "-")
	return fmt.Sprintf("%s-%x", cmp.Or(strings.TrimRight(start[:min(len(start), 20)], "-"), "task"), sum[:4])
}
