package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
)

func (a *app) connectorsNewCommand() *cobra.Command {
	return &cobra.Command{
		Use: "new NAME", Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Short:   "Create a connector of your own, from a working template",
		Example: "  crux connectors new my-agent",
		RunE: func(command *cobra.Command, args []string) error {
			saved, err := author.New(command.Context(), args[0])
			if err := a.printSavedScript(saved, err); err != nil {
				return err
			}
			if !a.json {
				fmt.Printf("\nNext:\n  crux connectors test %s\n  crux connectors edit %[1]s\n  crux ask %[1]s hello\n",
					saved.ShortName)
			}
			return nil
		},
	}
}
