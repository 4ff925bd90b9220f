package main

import (
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) taskRetryCommand() *cobra.Command {
	var wait taskWait
	command := &cobra.Command{
		Use: "retry ID [TEXT]", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short:   "Answer a task's question, or retry a failed, cancelled or reverted task",
		Long:    "The agent continues on the task's branch, and is sent TEXT. If TEXT is -, it is read from\nstandard input.",
		Example: "  crux task retry t1 \"Use SQLite\"\n  crux task retry t2 --wait",
		RunE: func(command *cobra.Command, args []string) error {
			text, err := readText(strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			return a.changeTask(command, wait, taskCall(api.RetryTask, api.TaskRequest{ID: args[0], Text: text}), printLine)
		},
	}
	wait.addFlags(command)
	return command
}
