package main

import "github.com/spf13/cobra"

func (a *app) connectorsDisableCommand() *cobra.Command {
	return a.withSetEnabled(false, &cobra.Command{
		Use:     "disable NAME",
		Short:   "Disable a script, without removing it",
		Example: "  crux connectors disable cursor\n  crux connectors disable gemini --origin user",
	})
}
