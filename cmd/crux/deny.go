package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) denyCommand() *cobra.Command {
	return a.withApprovalCall(api.Deny, "Denied", &cobra.Command{
		Use: "deny ID", Short: "Refuse what an agent asks; it is told to go on without", Example: "  crux deny a3f9c1",
	})
}
