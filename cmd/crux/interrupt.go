package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) interruptCommand() *cobra.Command {
	return a.withAgentCall(api.Interrupt, &api.AgentRequest{}, "Asked %s to stop its turn, if it has one. To go on with its message, type in its pane or use `crux send --now`; `crux resume` cancels it.", &cobra.Command{
		Use: "interrupt AGENT", Short: "Stop an agent's turn, and hold its queue",
		Long:    "The message stays open. Your next turn in the pane completes it, as does\n`crux send --now`; `crux resume` cancels it, and the queue goes on.",
		Example: "  crux interrupt lead",
	})
}
