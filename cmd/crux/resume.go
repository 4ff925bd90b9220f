package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) resumeCommand() *cobra.Command {
	return a.withAgentCall(api.Resume, &api.AgentRequest{}, "%s takes messages again.", &cobra.Command{
		Use: "resume AGENT", Short: "Let a paused or held agent take messages again",
		Long: "Lifts every hold on the agent's queue: a pause, three failed turns, a usage limit or\n" +
			"an interrupt. It cancels a message that was interrupted.",
		Example: "  crux resume lead",
	})
}
