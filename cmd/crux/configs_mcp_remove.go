package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
)

func (a *app) configsMCPRemoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "remove CONNECTOR NAME", Args: cobra.ExactArgs(2),
		Short:   "Remove a server",
		Example: "  crux configs mcp remove gemini docs",
	}
	remove := func(configs configedit.Configs, target configedit.Target, _ []string) (configedit.Edited, error) {
		return configs.RemoveServer(target)
	}
	return a.withServer(command, "Removed %s from", remove)
}
