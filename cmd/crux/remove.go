package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) removeCommand() *cobra.Command {
	return a.withAgentCall(api.Remove, &api.AgentRequest{}, "%s has left the team.", &cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove an agent from the team; its queued messages go back to its role",
		Long:    "An agent from the team file returns at the next `crux up` after `crux down`.",
		Example: "  crux remove helper",
	})
}
