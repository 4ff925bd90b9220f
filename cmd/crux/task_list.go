package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) taskListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Args: cobra.NoArgs, RunE: a.listTasks,
		Short:   "List the tasks, oldest first",
		Example: "  crux task list\n  crux task list --json",
	}
}

func (a *app) listTasks(command *cobra.Command, _ []string) error {
	tasks, isRunning, err := a.readTasks(command.Context())
	if err != nil {
		return err
	}
	if a.json || len(tasks) == 0 {
		return a.printResult(tasks, "No tasks; `crux task add TEXT` adds one.")
	}
	header := []string{"ID", "STATUS", "AGENT", "TITLE", "DETAIL"}
	const prColumn = 4
	hasPRs := slices.ContainsFunc(tasks, func(task types.Task) bool { return task.PR != "" })
	if hasPRs {
		header = slices.Insert(header, prColumn, "PR")
	}
	var rows [][]cell
	for _, task := range tasks {
		detail := format.TaskDetail(task)
		if len(task.Risks) > 0 {
			detail = strings.TrimSuffix("risk: "+task.ListRisks()+"; "+detail, "; ")
		}
		row := []cell{
			{task.ID, bold}, {string(task.Status), taskColour(task)}, {text: cmp.Or(task.Agent, task.To)},
			{text: format.OneLine(format.TaskTitle(task), 40)}, {text: format.OneLine(detail, 80)},
		}
		if hasPRs {
			row = slices.Insert(row, prColumn, cell{text: cmp.Or(types.StripControls(task.PR), "-")})
		}
		rows = append(rows, row)
	}
	printTable(header, rows)
	noteIfTeamIsDown(isRunning, tasks...)
	return nil
}
