package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain AGENT", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.agentNames),
		Short:   "Show which rule and which screen lines gave an agent its state",
		Example: "  crux explain lead",
		RunE: func(command *cobra.Command, args []string) error {
			inspection, err := call(command.Context(), a, api.Inspect, api.AgentRequest{Name: args[0]})
			if err != nil {
				return err
			}
			agent := inspection.Agent
			reading := inspection.Seen
			if a.json {
				return printJSON(map[string]any{
					"agent": agent.Name, "state": agent.State, "draft": agent.Draft, "detail": agent.Detail,
					"rule": reading.Rule, "lines": reading.Lines, "screen_state": reading.State,
				})
			}
			fmt.Println(colorize(bold, agent.Name), "is", colorize(stateColour(agent.State), string(agent.State)))
			printField("detail", agent.Detail)
			printField("message", agent.Message)
			if reading.State != agent.State {
				printField("screen", "reads as "+string(reading.State)+" by itself; the state also counts the process and the current turn")
			}
			printEvidence(reading)
			return nil
		},
	}
}

func printEvidence(reading api.Reading) {
	if reading.Draft {
		printField("draft", "unsent text is in the input")
	}
	printField("rule", reading.Rule)
	for _, line := range reading.Lines {
		printField("line", `"`+line+`"`)
	}
}
