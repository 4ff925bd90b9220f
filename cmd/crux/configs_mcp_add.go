package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
)

func (a *app) configsMCPAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add CONNECTOR NAME (--url URL | -- COMMAND [ARG...])",
		Short: "Add a server",
		Example: "  crux configs mcp add codex docs --env LANG=en -- npx -y docs-server\n" +
			"  crux configs mcp add claudecode wiki --file .mcp.json --url https://example.com/mcp",
	}
	return a.withServerFlags(command, configedit.Configs.AddServer, "Added %s to")
}
