package main

import (
	"github.com/spf13/cobra"

	"crux/internal/runner/pane"
)

// execCommand is what tmux starts in an agent's pane.
func execCommand() *cobra.Command {
	return &cobra.Command{
		Use: "exec DIR TAG", Args: cobra.ExactArgs(2), Hidden: true,
		RunE: func(_ *cobra.Command, args []string) error { return pane.Exec(args[0], args[1]) },
	}
}
