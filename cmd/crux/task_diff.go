package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) taskDiffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Print a task's changes",
		Long: "For a task that has passed, this is the change that passed the gates. Before that, it\n" +
			"includes uncommitted files. Files that crux leaves out of the commit are not shown.",
		Example: "  crux task diff t1\n  crux task diff t1 | git apply --stat",
		RunE: func(command *cobra.Command, args []string) error {
			diff, err := call(command.Context(), a, api.TaskDiff, api.TaskRequest{ID: args[0]})
			switch {
			case err != nil:
				return err
			case a.json:
				return printJSON(diff)
			case diff.Diff == "":
				printNote("%s has no change", diff.ID)
			case !isTerminal(os.Stdout):
				_, err = fmt.Print(diff.Diff)
			default:
				printColouredDiff(diff.Diff)
			}
			return err
		},
	}
}

func printColouredDiff(diff string) {
	colours := map[byte]string{'+': green, '-': red, '@': cyan, 'd': bold}
	for line := range strings.Lines(types.EscapeHidden(strings.ReplaceAll(diff, "\r\n", "\n"))) {
		fmt.Println(colorize(colours[line[0]], strings.TrimSuffix(line, "\n")))
	}
}
