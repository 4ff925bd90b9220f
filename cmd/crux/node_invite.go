package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/pkg/types"
)

func (a *app) nodeInviteCommand() *cobra.Command {
	expires := timeoutFlag(15 * time.Minute)
	command := &cobra.Command{
		Use: "invite NAME", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.nodeNames),
		Short: "Print a token with which one machine can join, once",
		Long: "The token holds the hub's address and pins its certificate. Until it is used or has\n" +
			"expired, whoever has it can become this node, so pass it on as you would a password.",
		Example: "  crux node invite build-box\n  crux node invite build-box --expires 2h --json",
		RunE: func(command *cobra.Command, args []string) error {
			if err := config.CheckNodeName(args[0]); err != nil {
				return types.Invalidf("%v", err)
			}
			if expires == 0 {
				return types.Invalidf("an invitation has to expire; give --expires a duration such as 15m")
			}
			request := api.InviteRequest{Node: args[0], Expires: time.Duration(expires)}
			invitation, err := call(command.Context(), a, api.Invite, request)
			if err != nil {
				return err
			}
			if err := a.printResult(invitation, "%s", invitation.Token); err != nil || a.json {
				return err
			}
			plugins := cmp.Or(a.pluginsOnNode(invitation.Node), "PLUGIN,…")
			printNote("on %s, in the folder where its agents are to work, run this before %s:\n  crux node join TOKEN --allow %s",
				invitation.Node, invitation.Expires.Local().Format("Jan 2 15:04"), plugins)
			return nil
		},
	}
	command.Flags().Var(&expires, "expires", "how long the token can be used")
	completeFlag(command, "expires", fixedChoices("15m", "1h", "24h"))
	return command
}

// pluginsOnNode returns the value for --allow that a node's agents need, quoted for the shell.
func (a *app) pluginsOnNode(node string) string {
	var plugins []string
	for _, agent := range a.knownAgents() {
		if agent.Node == node {
			plugins = append(plugins, agent.Plugin)
		}
	}
	return types.ShellWord(strings.Join(slices.Compact(slices.Sorted(slices.Values(plugins))), ","))
}
