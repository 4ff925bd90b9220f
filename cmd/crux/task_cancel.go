package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) taskCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short:   "Stop a task; its branch is kept",
		Example: "  crux task cancel t1",
		RunE: func(command *cobra.Command, args []string) error {
			return a.changeTask(command, taskWait{}, taskCall(api.CancelTask, api.TaskRequest{ID: args[0]}), printLine)
		},
	}
}
