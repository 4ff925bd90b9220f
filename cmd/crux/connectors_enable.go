package main

import "github.com/spf13/cobra"

func (a *app) connectorsEnableCommand() *cobra.Command {
	return a.withSetEnabled(true, &cobra.Command{
		Use:     "enable NAME",
		Short:   "Switch a script on again",
		Example: "  crux connectors enable cursor\n  crux connectors enable gemini --origin user",
	})
}
