package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"crux/internal/config"
	"crux/internal/task/plan"
	"crux/pkg/types"
)

// read returns the draft in a reply.
func (p Project) read(reply string) Draft {
	tasks, findErr := findPlan(reply)
	items, err := tidy(tasks)
	if len(items) == 0 {
		return Draft{Text: strings.TrimSpace(reply) + "\n", Faults: []string{cmp.Or(findErr, err, errNoPlan).Error()}}
	}
	d := Draft{Text: "tasks:\n" + strings.Join(items, "\n"), hasPlan: true}
	if findErr != nil {
		d.Faults = append(d.Faults, findErr.Error())
	}
	for i, task := range tasks {
		for _, fault := range p.faultsOf(task) {
			d.Faults = append(d.Faults, nameOf(tasks, i)+": "+fault)
		}
	}
	// What is checked is the very text that the user gets, and by the code of `crux run`.
	planned, err := p.checkAsRun(d.Text)
	problems, isProblems := errors.AsType[config.Problems](err)
	if err != nil && !isProblems {
		d.Faults = append(d.Faults, err.Error())
	}
	for _, problem := range problems {
		d.Faults = append(d.Faults, nameOf(tasks, itemAtLine(items, problem.Line))+": "+problem.Message)
	}
	if len(d.Faults) == 0 {
		d.Tasks = planned
	}
	return d
}

func (p Project) checkAsRun(text string) ([]types.PlannedTask, error) {
	const name = "the draft"
	entries, err := config.ParsePlan(name, []byte(text))
	if err != nil {
		return nil, err
	}
	// faultsOf has reported the ids that clash.
	others := slices.DeleteFunc(slices.Clone(p.Known), func(t types.Task) bool {
		return slices.ContainsFunc(entries, func(planned config.PlanTask) bool { return planned.ID == t.ID })
	})
	return plan.Check(name, entries, p.Team, others)
}

// faultsOf returns what a plan file may leave out or repeat, and a draft may not.
func (p Project) faultsOf(task entry) (faults []string) {
	for _, key := range []string{"id", "title", "files", "check"} {
		written := task[key]
		if value := restyle(&written); value.Value == "" && len(value.Content) == 0 {
			faults = append(faults, "it has no "+key)
		}
	}
	if slices.ContainsFunc(p.Known, func(t types.Task) bool { return strings.EqualFold(t.ID, task.id()) }) {
		faults = append(faults, "a task with this id exists already; give it another")
	}
	check := task["check"].Value
	if _, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(check), ""); err != nil {
		faults = append(faults, "its check is no command for sh: "+err.Error())
	}
	return faults
}

// nameOf names a task in a fault. A line number would mean nothing to the agent, which has not seen the tidy text.
func nameOf(tasks []entry, index int) string {
	return "task " + cmp.Or(oneLine(tasks[index].id(), 100), fmt.Sprint("number ", index+1))
}

// itemAtLine returns the index of the item that has a line of the plan file.
func itemAtLine(items []string, line int) int {
	end := 1
	for i, item := range items {
		end += strings.Count(item, "\n") + 1
		if line <= end {
			return i
		}
	}
	return len(items) - 1
}
