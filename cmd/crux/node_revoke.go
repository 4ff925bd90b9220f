package main

import (
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) nodeRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke NAME", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.nodeNames),
		Short:   "Disconnect a node, or withdraw its invitation",
		Long:    "The node stops its agents as soon as it finds out. To join again, it needs a new invitation.",
		Example: "  crux node revoke build-box",
		RunE: func(command *cobra.Command, args []string) error {
			node, err := call(command.Context(), a, api.Revoke, api.NodeRequest{Node: args[0]})
			if err != nil {
				return err
			}
			if len(node.Agents) > 0 && !a.json {
				defer printNote("the team file still places %s there; invite it again, or change `node:` and run `crux reload`",
					strings.Join(node.Agents, ", "))
			}
			return a.printResult(node, "Revoked %s.", args[0])
		},
	}
}
