package main

import (
	"context"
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
			if png != "" {
				return a.saveScreenshot(command.Context(), args[0], png)
			}
			inspection, err := call(command.Context(), a, api.Inspect, api.AgentRequest{Name: args[0]})
			if err != nil {
				return err
			}
			result := map[string]string{"agent": inspection.Agent.Name, "screen": inspection.Screen}
			return a.printResult(result, "%s", inspection.Screen)
		},
	}
	command.Flags().StringVar(&png, "png", "", "save a screenshot of a browser agent's page in `FILE` instead")
	return command
}

func (a *app) saveScreenshot(ctx context.Context, agent, path string) error {
	picture, err := call(ctx, a, api.Screenshot, api.AgentRequest{Name: agent})
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, picture, 0o600); err != nil { // a signed-in page is private
		return err
	}
	return a.printResult(map[string]string{"agent": agent, "png": path}, "Saved %s.", path)
}
