package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/ui/format"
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
	var rows [][]cell
	for _, task := range tasks {
		detail := format.TaskDetail(task)
		if len(task.Risks) > 0 {
			detail = strings.TrimSuffix("risk: "+task.ListRisks()+"; "+detail, "; ")
		}
		rows = append(rows, []cell{
			{task.ID, bold}, {string(task.Status), taskColour(task)}, {text: cmp.Or(task.Agent, task.To)},
			{text: format.OneLine(task.Text, 40)}, {text: format.OneLine(detail, 80)},
		})
	}
	printTable([]string{"ID", "STATUS", "AGENT", "TEXT", "DETAIL"}, rows)
	noteIfTeamIsDown(isRunning, tasks...)
	return nil
}
