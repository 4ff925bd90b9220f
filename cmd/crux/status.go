package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// pendingChangeLabel introduces a saved change to the team file that has not been applied.
const pendingChangeLabel = "team file changed, run `crux reload` to apply:"

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Args: cobra.NoArgs,
		Short:   "Show what each agent is doing, and what it waits for",
		Example: "  crux status\n  crux status --json",
		RunE: func(command *cobra.Command, _ []string) error {
			team, err := call(command.Context(), a, api.Status, api.StatusRequest{})
			if err != nil {
				return err
			}
			return a.printTeam(team)
		},
	}
}

func (a *app) printTeam(team api.Team) error {
	if a.json {
		return printJSON(team)
	}
	header := []string{"AGENT", "ROLE", "PLUGIN", "STATE", "FOR", "QUEUED", "CONTEXT", "DETAIL"}
	const nodeColumn = 3
	hasNodes := slices.ContainsFunc(team.Agents, func(agent api.Agent) bool { return agent.Node != "" })
	if hasNodes {
		header = slices.Insert(header, nodeColumn, "NODE")
	}
	var rows [][]cell
	for _, agent := range team.Agents {
		state := string(agent.State)
		if agent.Draft {
			state += ", draft"
		}
		if agent.Sandbox {
			agent.Plugin += ", confined"
		}
		if agent.Intercept {
			agent.Plugin += ", intercepted"
		}
		row := []cell{
			{agent.Name, bold}, {text: agent.Role}, {text: agent.Plugin}, {state, stateColour(agent.State)},
			{text: time.Since(agent.Since).Round(time.Second).String()}, {text: strconv.Itoa(agent.Queued)},
			{text: format.ContextUse(agent.Context.Tokens, agent.Context.Window)},
			{text: format.OneLine(format.AgentDetail(agent.Detail, agent.WaitsFor), 600)},
		}
		if hasNodes {
			row = slices.Insert(row, nodeColumn, cell{text: cmp.Or(agent.Node, "-")})
		}
		rows = append(rows, row)
	}
	switch {
	case len(rows) == 0 && team.Node != "":
		fmt.Println("The hub has placed no agent here.")
	case len(rows) == 0:
		fmt.Println("The team has no agents; add some to .crux/config.yaml and run `crux reload`.")
	default:
		printTable(header, rows)
	}
	if len(team.Nodes) > 0 {
		fmt.Println()
		printNodes(team.Nodes)
	}
	for _, notice := range team.Notices {
		text := format.OneLine(notice.Agent+" "+notice.Detail, 600)
		fmt.Println(colorize(yellow, "notice:"), notice.Time.Local().Format(time.TimeOnly), text)
	}
	for _, change := range team.Pending {
		fmt.Println(colorize(yellow, pendingChangeLabel), types.StripControls(change))
	}
	for _, problem := range team.Problems {
		fmt.Println(colorize(red, "problem:"), types.StripControls(problem))
	}
	return nil
}
