package main

import (
	"os"

	"github.com/spf13/cobra"

	"crux/internal/daemon"
	"crux/internal/proc"
	"crux/supervisor"
)

// monitorCommand is the parent of a supervisor or a node in the background.
func monitorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "monitor -- COMMAND…", Args: cobra.MinimumNArgs(1), Hidden: true,
		Run: func(command *cobra.Command, args []string) {
			ctx, stop := proc.NotifyContext(command.Context(), os.Interrupt)
			status := daemon.Monitor(ctx, args, supervisor.AnnounceFailure)
			stop()
			os.Exit(status)
		},
	}
}
