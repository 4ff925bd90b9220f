package main

import "github.com/spf13/cobra"

func (a *app) taskCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "task", Aliases: []string{"tasks"}, Args: cobra.NoArgs,
		Short: "Give agents work that is tested, reviewed and merged",
		Long: "A task is done on a branch of its own, by an agent with `worktree: true`. It reaches the\n" +
			"base branch only if it passes the team's gates. Without a subcommand, this lists the tasks.",
		Example: "  crux task add \"Add a test for the parser\"\n  crux task list\n  crux task diff t1",
		RunE:    a.listTasks,
	}
	command.AddCommand(
		a.taskAddCommand(), a.taskListCommand(), a.taskShowCommand(), a.taskDiffCommand(), a.taskLogCommand(),
		a.taskMergeCommand(), a.taskRetryCommand(), a.taskEditCommand(), a.taskDoneCommand(), a.taskCancelCommand(),
		a.taskRevertCommand(), a.taskReportCommand())
	return command
}
