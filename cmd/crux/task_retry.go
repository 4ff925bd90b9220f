package main

import (
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) taskRetryCommand() *cobra.Command {
	var wait taskWait
	var to string
	command := &cobra.Command{
		Use: "retry ID [TEXT]", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Answer a task's question, or retry a failed, cancelled or reverted task",
		Long: "The agent continues on the task's branch, and is sent TEXT. If TEXT is -, it is read from\n" +
			"standard input. With --to, the task moves with all of its work, even in the middle of a turn.",
		Example: "  crux task retry t1 \"Use SQLite\"\n  crux task retry t2 --wait\n  crux task retry t3 --to codex",
		RunE: func(command *cobra.Command, args []string) error {
			text, err := readText(strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			request := api.TaskRequest{ID: args[0], Text: text, To: to}
			return a.changeTask(command, wait, taskCall(api.RetryTask, request), printLine)
		},
	}
	command.Flags().StringVar(&to, "to", "", "move the task to this `AGENT`, or role")
	completeFlag(command, "to", a.worktreeAddresses)
	wait.addFlags(command)
	return command
}
