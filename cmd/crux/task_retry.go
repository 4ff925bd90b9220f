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
		Short:   "Answer a task's question, or go on with one that failed, was cancelled or was reverted",
		Long:    "Its agent goes on from its branch, and is told TEXT. With -, that is read from standard input.",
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
