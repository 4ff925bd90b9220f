package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) resumeCommand() *cobra.Command {
	return a.withAgentCall(api.Resume, &api.AgentRequest{}, "%s takes messages again.", &cobra.Command{
		Use: "resume AGENT", Short: "Lift every hold on an agent's queue",
		Long:    "Ends a pause, the hold after three failed turns, the wait for a limit, and the\nhold after an interrupt, whose message it cancels.",
		Example: "  crux resume lead",
	})
}
