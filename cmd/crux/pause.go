package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.withAgentCall(api.Pause, &api.AgentRequest{}, "%s gets no new message until `crux resume`.", &cobra.Command{
		Use: "pause AGENT", Short: "Hold an agent's queue; a running turn goes on", Example: "  crux pause lead",
	})
}
