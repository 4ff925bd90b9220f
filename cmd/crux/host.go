package main

import (
	"os"

	"github.com/spf13/cobra"

	"crux/internal/connector/host"
)

// hostCommand is what runs in the pane of an agent that a connector drives.
func hostCommand() *cobra.Command {
	return &cobra.Command{
		Use: "host DIR", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: withSignalCleanup(func(command *cobra.Command, args []string) error {
			dir, err := os.OpenRoot(args[0])
			if err != nil {
				return err
			}
			defer dir.Close()
			setup, err := host.LoadSetup(dir)
			if err != nil {
				return err
			}
			if err := host.Run(command.Context(), setup); err != nil {
				return err
			}
			return command.Context().Err() // fail after a signal, since an agent that exits cleanly is not restarted
		}),
	}
}
