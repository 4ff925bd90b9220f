package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) denyCommand() *cobra.Command {
	return a.withApprovalCall(api.Deny, "Denied", &cobra.Command{
		Use:     "deny ID",
		Short:   "Deny an agent's request; it is told to continue without it",
		Example: "  crux deny a3f9c1",
	})
}
