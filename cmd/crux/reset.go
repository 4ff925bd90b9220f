package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
	"crux/supervisor"
)

func (a *app) resetCommand() *cobra.Command {
	var dryRun, yes bool
	command := &cobra.Command{
		Use: "reset", Args: cobra.NoArgs,
		Short: "Delete the history and the queues of a team that is down",
		Long: "Deletes messages, tasks, events, token counts, traffic and logs. It lists them first, and\n" +
			"on a terminal asks you to confirm. Agents start new conversations. Branches, worktrees,\n" +
			"nodes and browser sign-ins are kept.",
		Example: "  crux reset --dry-run\n  crux down && crux reset",
		RunE: func(*cobra.Command, []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			if isAgent(client) {
				return fmt.Errorf("%w: reset", api.ErrUserOnly)
			}
			result := struct {
				supervisor.History
				DryRun bool `json:"dry_run"`
			}{DryRun: dryRun}
			wasDeclined := false
			err = supervisor.Reset(client.Project, func(history supervisor.History) bool {
				result.History = history
				if !a.json {
					printResetList(history)
				}
				mustAsk := !yes && !dryRun && history != supervisor.History{} && a.canPrompt()
				wasDeclined = mustAsk && !confirm("Drop them for good?")
				return !dryRun && !wasDeclined
			})
			switch {
			case err != nil:
				return err
			case wasDeclined:
				return errors.New("nothing was dropped")
			case dryRun:
				return a.printResult(result, "Nothing was dropped, because of --dry-run.")
			}
			return a.printResult(result, "The team has been reset. Branches and worktrees stay; `crux clean` removes those.")
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only list what would be deleted")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

func printResetList(history supervisor.History) {
	var lines []string
	add := func(applies bool, template string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(template, args...))
		}
	}
	add(history.Damage != "", "a store that cannot be read (%s)", types.StripControls(history.Damage))
	add(history.Messages > 0, "%s, %d still open", types.Count(history.Messages, "message"), history.OpenMessages)
	add(history.Tasks > 0, "%s, %d still open, and the gates' logs", types.Count(history.Tasks, "task"), history.OpenTasks)
	add(history.Events > 0, "%s, any pause or other hold on an agent, and the token usage that counts against budgets", types.Count(history.Events, "event"))
	add(history.Conversations > 0, "the conversations that %s would have resumed", types.Count(history.Conversations, "agent"))
	add(history.Traffic, "the recorded traffic")
	if lines == nil {
		fmt.Println("There is no history.")
		return
	}
	fmt.Println("A reset drops:")
	for _, line := range lines {
		fmt.Println("  " + line)
	}
}
