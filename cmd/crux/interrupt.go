package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) interruptCommand() *cobra.Command {
	const done = "Asked %s to stop its turn, if it has one. " +
		"To finish its message, type in its pane or use `crux send --now`; `crux resume` cancels it."
	return a.withAgentCall(api.Interrupt, &api.AgentRequest{}, done, &cobra.Command{
		Use:   "interrupt AGENT",
		Short: "Stop an agent's turn, and hold its queue",
		Long: "The interrupted message stays open. To finish it, type in the agent's pane or use\n" +
			"`crux send --now`. To cancel it and let the queue continue, use `crux resume`.",
		Example: "  crux interrupt lead",
	})
}
