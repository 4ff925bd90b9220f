package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/task/clean"
	"crux/internal/task/worktree"
	"crux/internal/ui/format"
)

func (a *app) cleanCommand() *cobra.Command {
	options := clean.Options{Announce: a.announceDeletion}
	command := &cobra.Command{
		Use: "clean", Args: cobra.NoArgs,
		Short: "Remove merged branches, and worktrees that nobody needs",
		Long: "Removes the branches of merged tasks, and the worktrees of agents that are not running,\n" +
			"including their ignored files. Whatever a running team uses is always kept.\n\n" +
			"Uncommitted or unmerged work is kept unless you pass --force. That first lists the work,\n" +
			"with the commits from which you can restore it. On a node, it cleans that node's worktrees.",
		Example: "  crux clean\n  crux clean --force --dry-run",
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			if isAgent(client) {
				return api.ErrUserOnly
			}
			result, err := clean.Run(command.Context(), client, options)
			if result == nil {
				return err
			}
			return errors.Join(a.printResult(result, "%s", describeCleaning(result)), err)
		},
	}
	command.Flags().BoolVar(&options.Force, "force", false, "also delete uncommitted and unmerged work")
	command.Flags().BoolVar(&options.DryRun, "dry-run", false, "only list what would be removed")
	return command
}

func (a *app) announceDeletion(left worktree.Leftover) error {
	if a.json {
		printNote("deleting %s", describeLeftover(left))
		return nil
	}
	_, err := fmt.Println("Deleting", describeLeftover(left))
	return err
}

func describeCleaning(result *clean.Result) string {
	if len(result.Items) == 0 {
		return "Nothing to clean."
	}
	var lines []string
	for _, item := range result.Items {
		verb := "Removed"
		if !item.IsRemoved {
			verb = "Kept"
		} else if result.DryRun {
			verb = "Would remove"
		}
		lines = append(lines, verb+" "+describeLeftover(item.Leftover))
	}
	if result.CanForce {
		lines = append(lines, "`crux clean --force` also deletes uncommitted and unmerged work.")
	}
	return strings.Join(lines, "\n")
}

func describeLeftover(left worktree.Leftover) string {
	name := left.Name
	if left.Commit != "" {
		name += " at " + left.Commit[:12]
	}
	return format.OneLine(fmt.Sprintf("the %s %s: %s", left.Kind, name, left.Reason), 1000)
}
