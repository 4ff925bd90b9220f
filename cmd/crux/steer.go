package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) interruptCommand() *cobra.Command {
	return a.withAgentCall(api.Interrupt, &api.AgentRequest{}, "Asked %s to stop its turn, if it has one. To go on with its message, type in its pane or use `crux send --now`; `crux resume` cancels it.", &cobra.Command{
		Use: "interrupt AGENT", Short: "Stop an agent's turn, and hold its queue",
		Long:    "The message stays open. Your next turn in the pane completes it, as does\n`crux send --now`; `crux resume` cancels it, and the queue goes on.",
		Example: "  crux interrupt lead",
	})
}

func (a *app) pauseCommand() *cobra.Command {
	return a.withAgentCall(api.Pause, &api.AgentRequest{}, "%s gets no new message until `crux resume`.", &cobra.Command{
		Use: "pause AGENT", Short: "Hold an agent's queue; a running turn goes on", Example: "  crux pause lead",
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.withAgentCall(api.Resume, &api.AgentRequest{}, "%s takes messages again.", &cobra.Command{
		Use: "resume AGENT", Short: "Lift every hold on an agent's queue",
		Long:    "Ends a pause, the hold after three failed turns, the wait for a limit, and the\nhold after an interrupt, whose message it cancels.",
		Example: "  crux resume lead",
	})
}

func (a *app) restartCommand() *cobra.Command {
	var request api.AgentRequest
	command := a.withAgentCall(api.Restart, &request, "%s is starting again.", &cobra.Command{
		Use: "restart AGENT", Short: "Replace an agent's process, and keep its conversation",
		Long:    "A message in the middle of its turn fails, and is not sent again unless you retry it.",
		Example: "  crux restart lead\n  crux restart lead --fresh",
	})
	command.Flags().BoolVar(&request.Fresh, "fresh", false, "start a new conversation")
	return command
}

func (a *app) addCommand() *cobra.Command {
	var request api.AgentRequest
	command := a.withAgentCall(api.Add, &request, "%s has joined the team, until `crux remove` or `crux down`.", &cobra.Command{
		Use: "add NAME --like AGENT", Short: "Add a member for a while, without editing the team file", Example: "  crux add helper --like engineer",
	})
	command.ValidArgsFunction = cobra.NoFileCompletions
	command.Flags().StringVar(&request.Like, "like", "", "the `AGENT` whose role and settings it gets")
	_ = command.MarkFlagRequired("like") // the flag exists
	completeFlag(command, "like", a.agentNames)
	return command
}

func (a *app) removeCommand() *cobra.Command {
	return a.withAgentCall(api.Remove, &api.AgentRequest{}, "%s has left the team.", &cobra.Command{
		Use: "remove NAME", Short: "Take a member out; its queue goes back to its role",
		Long:    "An agent from the team file returns at the next `crux up` after `crux down`.",
		Example: "  crux remove helper",
	})
}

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
			defer printNote("%s: %s", agent.Name, printable(agent.Detail))
		}
		if agent.Cancelled != "" {
			return a.printResult(agent, done+" Its interrupted message is cancelled; `crux retry %s` sends it again.", agent.Name, agent.Cancelled)
		}
		return a.printResult(agent, done, agent.Name)
	}
	return command
}
