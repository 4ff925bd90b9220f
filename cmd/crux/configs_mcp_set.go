package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
)

func (a *app) configsMCPSetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "set CONNECTOR NAME [--url URL | -- COMMAND [ARG...]]",
		Short:   "Change the given fields of a server, and keep the others",
		Example: "  crux configs mcp set opencode docs --enabled=false\n  crux configs mcp set codex docs --unset-env LANG",
	}
	return a.withServerFlags(command, configedit.Configs.SetServer, "Changed %s in")
}
