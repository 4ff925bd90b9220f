package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) addCommand() *cobra.Command {
	var request api.AgentRequest
	command := a.withAgentCall(api.Add, &request, "%s has joined the team, until `crux remove` or `crux down`.", &cobra.Command{
		Use:     "add NAME --like AGENT",
		Short:   "Add an agent until `crux down`, without editing the team file",
		Example: "  crux add helper --like engineer",
	})
	command.ValidArgsFunction = cobra.NoFileCompletions
	command.Flags().StringVar(&request.Like, "like", "", "the `AGENT` to copy the role and settings from")
	_ = command.MarkFlagRequired("like") // fails only for an unknown flag
	completeFlag(command, "like", a.agentNames)
	return command
}
