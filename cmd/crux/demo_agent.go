package main

import (
	"os"

	"github.com/spf13/cobra"

	"crux/internal/setup/demo"
)

// demoAgentCommand is what the demo's panes run.
func demoAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo-agent NAME", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: func(_ *cobra.Command, args []string) error { return demo.RunAgent(args[0], os.Stdin, os.Stdout) },
	}
}
