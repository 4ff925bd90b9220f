package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) restartCommand() *cobra.Command {
	var request api.AgentRequest
	command := a.withAgentCall(api.Restart, &request, "%s is starting again.", &cobra.Command{
		Use: "restart AGENT", Short: "Restart an agent's program, and keep its conversation",
		Long:    "A message in the middle of its turn fails, and is not sent again unless you retry it.",
		Example: "  crux restart lead\n  crux restart lead --fresh",
	})
	command.Flags().BoolVar(&request.Fresh, "fresh", false, "start a new conversation")
	return command
}
