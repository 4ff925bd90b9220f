package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) taskMergeCommand() *cobra.Command {
	wait := taskWait{isEnabled: true, isForMerge: true}
	command := &cobra.Command{
		Use: "merge ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Send a task to the merge queue, and wait for the outcome",
		Long: "Merges what `crux task diff` shows. Your request replaces the review, so it also works for a\n" +
			"task that needs input or has failed. The gates still run. If the merge needs you to act,\n" +
			"the command says why and exits with 4.",
		Example: "  crux task diff t1 && crux task merge t1",
		RunE: func(command *cobra.Command, args []string) error {
			return a.changeTask(command, wait, taskCall(api.MergeTask, api.TaskRequest{ID: args[0]}), printLine)
		},
	}
	command.Flags().Var(&wait.timeout, "timeout", "stop waiting after this long; the merge continues")
	return command
}
