package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) explain() *cobra.Command {
	return &cobra.Command{
		Use: "explain AGENT", Args: cobra.ExactArgs(1), ValidArgsFunction: firstArgument(a.agentNames),
		Short:   "Show the rule and the lines behind an agent's state",
		Example: "  crux explain lead",
		RunE: func(command *cobra.Command, args []string) error {
			look, err := call(command.Context(), a, api.Inspect, api.AgentRequest{Name: args[0]})
			if err != nil {
				return err
			}
			agent, seen := look.Agent, look.Seen
			if a.json {
				return printJSON(map[string]any{
					"agent": agent.Name, "state": agent.State, "draft": agent.Draft, "detail": agent.Detail,
					"rule": seen.Rule, "lines": seen.Lines, "screen_state": seen.State,
				})
			}
			fmt.Println(paint(bold, agent.Name), "is", paint(stateColour(agent.State), string(agent.State)))
			printField("detail", agent.Detail)
			printField("message", agent.Message)
			if seen.State != agent.State {
				printField("screen", fmt.Sprintf("reads as %s by itself; the state also counts the process and the current turn", seen.State))
			}
			printEvidence(seen)
			return nil
		},
	}
}

func printField(name, value string) {
	if value != "" {
		fmt.Println(paint(dim, fmt.Sprintf("%-8s", name+":")), printable(value))
	}
}

func printEvidence(seen api.Reading) {
	if seen.Draft {
		printField("draft", "unsent text is in the input")
	}
	printField("rule", seen.Rule)
	for _, line := range seen.Lines {
		printField("line", `"`+line+`"`)
	}
}
