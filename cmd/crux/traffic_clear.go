package main

import (
	"github.com/spf13/cobra"

	"crux/internal/traffic"
	"crux/pkg/types"
)

func (a *app) trafficClearCommand() *cobra.Command {
	var agent string
	command := &cobra.Command{
		Use: "clear", Args: cobra.NoArgs,
		Short:   "Remove the recorded exchanges",
		Example: "  crux traffic clear\n  crux traffic clear --agent lead",
		RunE: a.withTraffic(func(command *cobra.Command, _ []string, store *traffic.Store) error {
			if agent == "" && command.Flags().Changed("agent") {
				return types.Invalidf("--agent is empty; name an agent, or leave it out to remove all")
			}
			removed, err := store.Clear(command.Context(), agent)
			if err != nil {
				return err
			}
			return a.printResult(map[string]int64{"removed": removed}, "Removed %s.", types.Count(int(removed), "exchange"))
		}),
	}
	a.trafficAgentFlag(command, &agent)
	return command
}
