package main

import (
	"github.com/spf13/cobra"

	"crux/supervisor"
)

func (a *app) down() *cobra.Command {
	return &cobra.Command{
		Use: "down", Aliases: []string{"stop"}, Args: cobra.NoArgs,
		Short: "Stop the supervisor and every process that it started",
		Long: "Stops the team. Queued messages stay for the next `crux up`; a message in the\n" +
			"middle of its turn fails, and is not sent again unless you retry it.",
		Example: "  crux down",
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			found, err := supervisor.Stop(command.Context(), client)
			if err != nil {
				return err
			}
			result := map[string]bool{"stopped": found}
			if !found {
				return a.report(result, "The team was not running.")
			}
			return a.report(result, "The team has stopped.")
		},
	}
}
