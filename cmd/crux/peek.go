package main

import (
	"os"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) peekCommand() *cobra.Command {
	var png string
	command := &cobra.Command{
		Use: "peek AGENT", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.agentNames),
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
				return a.printResult(map[string]string{"agent": args[0], "png": png}, "Saved %s.", png)
			}
			inspection, err := call(command.Context(), a, api.Inspect, request)
			if err != nil {
				return err
			}
			return a.printResult(map[string]string{"agent": inspection.Agent.Name, "screen": inspection.Screen}, "%s", inspection.Screen)
		},
	}
	command.Flags().StringVar(&png, "png", "", "save what a browser agent's page shows in `FILE` instead")
	return command
}
