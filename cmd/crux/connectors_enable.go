package main

import "github.com/spf13/cobra"

func (a *app) connectorsEnableCommand() *cobra.Command {
	return a.withSetEnabled(true, &cobra.Command{
		Use:     "enable NAME",
		Short:   "Enable a script that was disabled",
		Example: "  crux connectors enable cursor\n  crux connectors enable gemini --origin user",
	})
}
