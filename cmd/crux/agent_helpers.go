package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

// withAgentCall gives a command the body that makes one call about the agent that it names.
// done is printed afterwards, with the agent's name for its %s.
func (a *app) withAgentCall(
	c api.Call[api.AgentRequest, api.Agent], request *api.AgentRequest, done string, command *cobra.Command,
) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	command.ValidArgsFunction = completeFirstArg(a.agentNames)
	command.RunE = func(command *cobra.Command, args []string) error {
		request.Name = args[0]
		agent, err := call(command.Context(), a, c, *request)
		if err != nil {
			return err
		}
		text := fmt.Sprintf(done, agent.Name)
		if agent.Cancelled != "" {
			text += " Its interrupted message is cancelled; `crux retry " + agent.Cancelled + "` sends it again."
		}
		err = a.printResult(agent, "%s", text)
		if agent.Node != "" && agent.State == types.StateUnknown && !a.json {
			printNote("%s: %s", agent.Name, agent.Detail)
		}
		return err
	}
	return command
}
