package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) taskRevertCommand() *cobra.Command {
	var request api.RevertRequest
	var wait taskWait
	command := &cobra.Command{
		Use: "revert ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Take a merged task out of its base, through the gates",
		Long: "Adds a task whose change is the inverse, and names what depends on the merged one. The new\n" +
			"task needs no agent and no review, unless it conflicts or fails a gate. Once it has landed,\n" +
			"`crux task retry ID` does the work anew.",
		Example: "  crux task revert t1 --wait\n  crux task revert t1 --dependents",
		RunE: func(command *cobra.Command, args []string) error {
			request.ID = args[0]
			request.Key = rand.Text()
			return a.changeTask(command, wait, func(ctx context.Context, client *api.Client) (types.Task, error) {
				revert, err := api.RevertTask.DoWithRetry(ctx, client, request)
				if err != nil || a.json {
					return revert, err
				}
				known, _, err := a.readTasks(ctx)
				printRevert(revert, types.TasksByID(known))
				return revert, err
			}, printLine)
		},
	}
	command.Flags().BoolVar(&request.WithDependents, "dependents", false, "also take out the merged tasks that depend on it, and its parts")
	wait.addFlags(command)
	return command
}

// printRevert says what a revert takes out, and what else depends on that.
func printRevert(revert types.Task, known map[string]*types.Task) {
	out := append([]string{revert.Reverts}, revert.AlsoReverts...)
	printLine("%s takes %s out of %s.", revert.ID, strings.Join(out, ", "), revert.Base)
	var merged, open []string
	for _, id := range revert.Dependents {
		dependent := known[id]
		switch {
		case dependent == nil || slices.Contains(out, id):
		case dependent.Status == types.TaskMerged:
			merged = append(merged, id)
		default:
			open = append(open, fmt.Sprintf("%s (%s)", id, dependent.Status))
		}
	}
	if merged != nil {
		printLine("Merged tasks that depend on %s, and stay: %s", revert.Reverts, strings.Join(merged, ", "))
	}
	if open != nil {
		printLine("Open tasks that depend on %s: %s", revert.Reverts, strings.Join(open, ", "))
	}
}
