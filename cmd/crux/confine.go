package main

import (
	"github.com/spf13/cobra"

	"crux/internal/sandbox"
)

// confineCommand confines itself, and becomes a command of an agent or a gate.
func confineCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "confine SANDBOX COMMAND...", Args: cobra.MinimumNArgs(2), Hidden: true,
		RunE: func(_ *cobra.Command, args []string) error {
			box, err := sandbox.Load(args[0])
			if err != nil {
				return err
			}
			return box.Exec(args[1:])
		},
	}
	command.Flags().SetInterspersed(false)
	return command
}
