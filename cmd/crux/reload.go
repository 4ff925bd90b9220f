package main

import (
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) reloadCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reload", Args: cobra.NoArgs,
		Short:   "Apply the saved team file, restarting only the agents that changed",
		Example: "  crux reload",
		RunE: func(command *cobra.Command, _ []string) error {
			reloaded, err := call(command.Context(), a, api.Reload, api.None{})
			if err != nil {
				return err
			}
			if len(reloaded.Applied) == 0 {
				return a.printResult(reloaded, "The team already runs as the file says.")
			}
			return a.printResult(reloaded, "Applied: %s.", strings.Join(reloaded.Applied, "; "))
		},
	}
}
