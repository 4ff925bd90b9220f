package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/pkg/types"
)

func (a *app) nodeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "node", Args: cobra.NoArgs,
		Short: "Run some of the team's agents on your other machines",
		Long: "The supervisor's machine is the hub, and `node: NAME` in the team file places an agent\n" +
			"elsewhere. join is for the other machine; the rest is for the hub. Alone, this command\n" +
			"lists the nodes.",
		Example: "  crux node invite build-box\n  crux node list\n  crux node revoke build-box",
		RunE:    a.listNodes,
	}
	command.AddCommand(
		a.nodeInviteCommand(),
		a.nodeJoinCommand(),
		&cobra.Command{
			Use: "list", Args: cobra.NoArgs, RunE: a.listNodes,
			Short:   "List the nodes, with their states, versions and agents",
			Example: "  crux node list\n  crux node list --json",
		},
		a.nodeRevokeCommand(),
	)
	return command
}

func (a *app) nodeInviteCommand() *cobra.Command {
	expires := timeoutFlag(15 * time.Minute)
	command := &cobra.Command{
		Use: "invite NAME", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.nodeNames),
		Short: "Print a token with which one machine can join, once",
		Long: "The token holds the hub's address and pins its certificate. Until it is used or has\n" +
			"expired, whoever has it can become this node, so pass it on as you would a password.",
		Example: "  crux node invite build-box\n  crux node invite build-box --expires 2h --json",
		RunE: func(command *cobra.Command, args []string) error {
			if err := config.CheckNode(args[0]); err != nil {
				return types.Invalidf("%v", err)
			}
			if expires == 0 {
				return types.Invalidf("an invitation has to expire; give --expires a duration such as 15m")
			}
			invitation, err := call(command.Context(), a, api.Invite, api.InviteRequest{Node: args[0], Expires: time.Duration(expires)})
			if err != nil {
				return err
			}
			if err := a.printResult(invitation, "%s", invitation.Token); err != nil || a.json {
				return err
			}
			printNote("on %s, in the folder where its agents are to work, run this before %s:\n  crux node join TOKEN --allow %s",
				invitation.Node, invitation.Expires.Local().Format("Jan 2 15:04"), cmp.Or(a.pluginsOnNode(invitation.Node), "PLUGIN,…"))
			return nil
		},
	}
	command.Flags().Var(&expires, "expires", "how long the token can be used")
	completeFlag(command, "expires", fixedChoices("15m", "1h", "24h"))
	return command
}

// pluginsOnNode gives what a node has to allow for its agents, as a word of the shell.
func (a *app) pluginsOnNode(node string) string {
	var plugins []string
	for _, member := range a.knownAgents() {
		if member.Node == node {
			plugins = append(plugins, member.Plugin)
		}
	}
	return shellWord(strings.Join(slices.Compact(slices.Sorted(slices.Values(plugins))), ","))
}

func (a *app) nodeRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.nodeNames),
		Short:   "Cut a node off, or take its invitation back",
		Long:    "The node stops its agents as soon as it learns of it. To come back it needs a new invitation.",
		Example: "  crux node revoke build-box",
		RunE: func(command *cobra.Command, args []string) error {
			node, err := call(command.Context(), a, api.Revoke, api.NodeRequest{Node: args[0]})
			if err != nil {
				return err
			}
			if len(node.Agents) > 0 && !a.json {
				defer printNote("the team file still places %s there; invite it again, or change `node:` and run `crux reload`", strings.Join(node.Agents, ", "))
			}
			return a.printResult(node, "Revoked %s.", args[0])
		},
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
	column := func(text string, width int) cell { return cell{text: cmp.Or(oneLine(text, width), "-")} }
	var rows [][]cell
	for _, node := range nodes {
		age := ""
		if !node.Since.IsZero() {
			age = time.Since(node.Since).Round(time.Second).String()
		}
		rows = append(rows, []cell{
			{node.Name, bold}, {string(node.State), cmp.Or(colours[node.State], red)}, column(age, 20), column(node.Version, 40),
			column(node.Platform, 20), column(describeNodeLimits(node), 80), column(strings.Join(node.Agents, ","), 40), {text: oneLine(node.Detail, 600)},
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

// nodeNames returns the running team's nodes, or else those in the team file.
func (a *app) nodeNames() (names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	team, _ := call(ctx, a, api.Status, api.StatusRequest{}) // with no team there are none
	for _, node := range team.Nodes {
		names = append(names, node.Name)
	}
	for _, member := range a.knownAgents() {
		if member.Node != "" {
			names = append(names, member.Node)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
