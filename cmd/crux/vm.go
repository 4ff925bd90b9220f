package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector"
)

// vmCommand is the process that a Lua connector runs in.
func vmCommand() *cobra.Command {
	return &cobra.Command{
		Use: connector.WorkerCommand, Args: cobra.NoArgs, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return connector.Serve() },
	}
}
