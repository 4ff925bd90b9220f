package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
)

func (a *app) cancelCommand() *cobra.Command {
	return a.withMessageCall(api.Cancel, &cobra.Command{
		Use: "cancel ID", Short: "Drop a message, and interrupt its turn if that is running", Example: "  crux cancel m12",
	})
}
