package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) peek() *cobra.Command {
	return &cobra.Command{
		Use: "peek AGENT", Args: cobra.ExactArgs(1), ValidArgsFunction: firstArgument(a.agentNames),
		Short:   "Print an agent's screen",
		Example: "  crux peek lead",
		RunE: func(command *cobra.Command, args []string) error {
			look, err := call(command.Context(), a, api.Inspect, api.AgentRequest{Name: args[0]})
			if err != nil {
				return err
			}
			return a.report(map[string]string{"agent": look.Agent.Name, "screen": look.Screen}, "%s", look.Screen)
		},
	}
}
