package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/task"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) taskShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short:   "Show a task's details, and what it waits for",
		Example: "  crux task show t1",
		RunE: func(command *cobra.Command, args []string) error {
			tasks, isRunning, err := a.readTasks(command.Context())
			if err != nil {
				return err
			}
			found := types.TasksByID(tasks)[args[0]]
			if found == nil {
				return task.NotFound(args[0])
			}
			if a.json {
				return printJSON(found)
			}
			printTask(*found)
			noteIfTeamIsDown(isRunning, *found)
			return nil
		},
	}
}

func printTask(task types.Task) {
	field := func(name, text string) {
		text = strings.TrimSpace(types.StripControls(text))
		if text != "" {
			fmt.Println(pad(dim, name, 10) + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 10)))
		}
	}
	fmt.Println(colorize(bold, task.ID), colorize(taskColour(task), string(task.Status)))
	if task.Title != strings.TrimSpace(task.Text) {
		field("title", task.Title)
	}
	field("text", task.Text)
	field("from", task.From)
	field("to", task.To)
	for _, fact := range format.TaskFacts(task) {
		field(strings.ToLower(fact.Name), fact.Text)
	}
	field("agent", task.Agent)
	field("branch", task.Branch)
	field("base", task.Base)
	field("commit", task.Commit)
	field("added", task.Created.Local().Format(time.DateTime))
	field("changed", task.Updated.Local().Format(time.DateTime))
	if task.Retries+task.Rounds > 0 {
		field("rounds", types.Count(task.Retries, "failed check")+", "+types.Count(task.Rounds, "review"))
	}
	if task.Thread != "" {
		field("messages", "crux messages --thread "+task.Thread)
	}
	if task.Branch != "" {
		field("log", "crux task log "+types.ShellWord(task.ID))
	}
	field("risks", format.TaskRisks(task))
	field("left out", types.ListLeftOut(task.LeftOut, len(task.LeftOut), "\n"))
	field("summary", task.Summary)
	field("detail", task.Detail)
	if task.HasInheritedWait() {
		field("waits", task.WaitsFor.String())
	}
	field("next", task.NextCommand())
}
