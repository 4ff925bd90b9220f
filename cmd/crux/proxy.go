package main

import (
	"github.com/spf13/cobra"

	"crux/internal/traffic/proxy"
)

// proxyCommand is what `crux exec` starts beside an agent whose traffic is recorded.
func proxyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "proxy", Args: cobra.NoArgs, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return proxy.Serve() },
	}
}
