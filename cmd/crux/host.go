package main

import (
	"os"

	"github.com/spf13/cobra"

	"crux/internal/connector/host"
)

// hostCommand is what runs in the pane of a member that a connector reaches.
func hostCommand() *cobra.Command {
	return &cobra.Command{
		Use: "host DIR", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: withSignalCleanup(func(command *cobra.Command, args []string) error {
			dir, err := os.OpenRoot(args[0])
			if err != nil {
				return err
			}
			defer dir.Close()
			setup, err := host.Load(dir)
			if err != nil {
				return err
			}
			if err := host.Run(command.Context(), setup); err != nil {
				return err
			}
			return command.Context().Err() // a signal is no clean exit, which would keep the agent down
		}),
	}
}
