package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) cancelCommand() *cobra.Command {
	return a.withMessageCall(api.Cancel, &cobra.Command{
		Use:     "cancel ID",
		Short:   "Cancel a message, and interrupt the agent if it is working on it",
		Example: "  crux cancel m12",
	})
}
