package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

// withAgentCall completes a command that makes one call about one agent.
func (a *app) withAgentCall(c api.Call[api.AgentRequest, api.Agent], request *api.AgentRequest, done string, command *cobra.Command) *cobra.Command {
	command.Args, command.ValidArgsFunction = cobra.ExactArgs(1), completeFirstArg(a.agentNames)
	command.RunE = func(command *cobra.Command, args []string) error {
		request.Name = args[0]
		agent, err := call(command.Context(), a, c, *request)
		if err != nil {
			return err
		}
		if agent.Node != "" && agent.State == types.StateUnknown && !a.json {
			defer printNote("%s: %s", agent.Name, types.Printable(agent.Detail))
		}
		if agent.Cancelled != "" {
			return a.printResult(agent, done+" Its interrupted message is cancelled; `crux retry %s` sends it again.", agent.Name, agent.Cancelled)
		}
		return a.printResult(agent, done, agent.Name)
	}
	return command
}
