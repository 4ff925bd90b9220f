package main

import "github.com/spf13/cobra"

func (a *app) nodeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "node", Args: cobra.NoArgs,
		Short: "Run some of the team's agents on your other machines",
		Long: "The supervisor's machine is the hub, and `node: NAME` in the team file places an agent\n" +
			"elsewhere. Run join on the other machine, and the other subcommands on the hub. Without\n" +
			"a subcommand, this lists the nodes.",
		Example: "  crux node invite build-box\n  crux node list\n  crux node revoke build-box",
		RunE:    a.listNodes,
	}
	command.AddCommand(a.nodeInviteCommand(), a.nodeJoinCommand(), a.nodeListCommand(), a.nodeRevokeCommand())
	return command
}
