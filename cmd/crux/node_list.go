package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/ui/format"
)

func (a *app) nodeListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Args: cobra.NoArgs, RunE: a.listNodes,
		Short:   "List the nodes, with their states, versions and agents",
		Example: "  crux node list\n  crux node list --json",
	}
}

func (a *app) listNodes(command *cobra.Command, _ []string) error {
	team, err := call(command.Context(), a, api.Status, api.StatusRequest{})
	if err != nil {
		return err
	}
	if a.json || len(team.Nodes) == 0 {
		return a.printResult(append([]api.Node{}, team.Nodes...), "The team has no nodes; `crux node invite NAME` lets one join.")
	}
	printNodes(team.Nodes)
	return nil
}

func printNodes(nodes []api.Node) {
	colours := map[api.NodeState]string{api.NodeOnline: green, api.NodeInvited: yellow}
	column := func(text string, width int) cell { return cell{text: cmp.Or(format.OneLine(text, width), "-")} }
	var rows [][]cell
	for _, node := range nodes {
		age := ""
		if !node.Since.IsZero() {
			age = time.Since(node.Since).Round(time.Second).String()
		}
		rows = append(rows, []cell{
			{node.Name, bold}, {string(node.State), cmp.Or(colours[node.State], red)}, column(age, 20), column(node.Version, 40),
			column(node.Platform, 20), column(describeNodeLimits(node), 80),
			column(strings.Join(node.Agents, ","), 40), {text: format.OneLine(node.Detail, 600)},
		})
	}
	printTable([]string{"NODE", "STATE", "FOR", "VERSION", "PLATFORM", "ALLOWS", "AGENTS", "DETAIL"}, rows)
}

func describeNodeLimits(node api.Node) string {
	if len(node.Allow) == 0 {
		return ""
	}
	limits := fmt.Sprintf("%s up to %s", strings.Join(node.Allow, ","), node.MaxPermission)
	if node.AcceptConnectors {
		limits += ", scripts"
	}
	return limits
}
