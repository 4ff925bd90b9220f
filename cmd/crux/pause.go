package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.withAgentCall(api.Pause, &api.AgentRequest{}, "%s gets no new message until `crux resume`.", &cobra.Command{
		Use:     "pause AGENT",
		Short:   "Give an agent no new messages; its current turn continues",
		Example: "  crux pause lead",
	})
}
