package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) retryCommand() *cobra.Command {
	return a.withMessageCall(api.Retry, &cobra.Command{
		Use:     "retry ID",
		Short:   "Queue a failed, cancelled or unconfirmed message again",
		Example: "  crux retry m12 && crux wait m12",
	})
}
