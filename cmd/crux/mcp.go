package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/project"
	"crux/internal/runner/pane"
	"crux/internal/ui/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var instructionsFile string
	command := &cobra.Command{
		Use: "mcp", Args: cobra.NoArgs,
		Short: "Serve crux's tools to an agent, over MCP on standard input and output",
		Long: "crux gives this server to each agent that it launches through an adapter. It identifies\n" +
			"the agent by CRUX_ROOT and CRUX_TOKEN, and offers no tools without them.",
		Example: "  crux mcp    # as the command of a stdio server, for a tool behind a regex plugin",
		RunE: func(command *cobra.Command, _ []string) error {
			instructions, err := os.ReadFile(cmp.Or(instructionsFile, os.DevNull))
			if err != nil {
				return fmt.Errorf("read the instructions: %w", err)
			}
			client := agentClient()
			return mcp.Serve(command.Context(), client, version(), string(instructions), func() {
				if client != nil {
					pane.RecordToolsListed(client.Project, os.Getenv(project.AgentVariable))
				}
			})
		},
	}
	command.Flags().StringVar(&instructionsFile, "instructions", "", "read the server's instructions from this `file`")
	return command
}
