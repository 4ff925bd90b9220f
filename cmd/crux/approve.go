package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) approveCommand() *cobra.Command {
	return a.withApprovalCall(api.Approve, "Approved", &cobra.Command{
		Use: "approve ID", Short: "Approve an agent's request, this once", Example: "  crux approve a3f9c1",
	})
}
