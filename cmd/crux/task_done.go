package main

import (
	"context"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) taskDoneCommand() *cobra.Command {
	return &cobra.Command{
		Use: "done ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Close a task with no change, so that what comes after it goes on",
		Long: "Use it for a task that is not needed, or that you have done yourself. Its status becomes\n" +
			"merged, with no commit. Nothing of its branch is merged, and the branch is kept.",
		Example: "  crux task done t1",
		RunE: func(command *cobra.Command, args []string) error {
			return a.changeTask(command, taskWait{}, func(ctx context.Context, client *api.Client) (types.Task, error) {
				return api.CloseTask.DoWithRetry(ctx, client, api.TaskRequest{ID: args[0]})
			}, printLine)
		},
	}
}
