package main

import (
	"os"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) peek() *cobra.Command {
	var png string
	command := &cobra.Command{
		Use: "peek AGENT", Args: cobra.ExactArgs(1), ValidArgsFunction: firstArgument(a.agentNames),
		Short:   "Print an agent's screen",
		Example: "  crux peek lead\n  crux peek researcher --png page.png",
		RunE: func(command *cobra.Command, args []string) error {
			request := api.AgentRequest{Name: args[0]}
			if png != "" {
				picture, err := call(command.Context(), a, api.Screenshot, request)
				if err == nil {
					err = os.WriteFile(png, picture, 0o600) // a signed-in page is private
				}
				if err != nil {
					return err
				}
				return a.report(map[string]string{"agent": args[0], "png": png}, "Saved %s.", png)
			}
			look, err := call(command.Context(), a, api.Inspect, request)
			if err != nil {
				return err
			}
			return a.report(map[string]string{"agent": look.Agent.Name, "screen": look.Screen}, "%s", look.Screen)
		},
	}
	command.Flags().StringVar(&png, "png", "", "save what a browser agent's page shows in `FILE` instead")
	return command
}
