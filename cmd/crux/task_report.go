package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) taskReportCommand() *cobra.Command {
	choices := []string{"done", "needs_input", "pass", "changes"}
	var message, description string
	command := &cobra.Command{
		Use: "report WORD [NOTE]", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeFirstArg(fixedChoices(choices...)),
		Short: "Report on a task, as the agent that works on it or reviews it",
		Long: "WORD is done or needs_input from a task's agent, and pass or changes from its reviewer.\n" +
			"It takes effect when the turn ends. If NOTE is -, it is read from standard input.",
		Example: "  crux task report done \"Added the test\" --message \"test: cover the parser\"\n" +
			"  crux task report needs_input \"Which database?\"",
		RunE: func(command *cobra.Command, args []string) error {
			if !slices.Contains(choices, args[0]) {
				return types.Invalidf("cannot report %q; use one of: %s", args[0], strings.Join(choices, ", "))
			}
			text, err := readText(strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			client, err := a.client()
			if err != nil {
				return err
			}
			report := types.TaskReport{Status: args[0], Note: text, CommitMessage: message, PRDescription: description}
			task, err := api.ReportTask.DoWithRetry(command.Context(), client, report)
			if err != nil {
				return err
			}
			return a.printResult(task, "Reported %s on %s; it takes effect when this turn ends.", args[0], task.ID)
		},
	}
	command.Flags().StringVarP(&message, "message", "m", "", "the `TEXT` of the task's commit message, in the style of git log")
	command.Flags().StringVar(&description, "pr-description", "", "the `TEXT` of its pull request, in Markdown")
	return command
}
