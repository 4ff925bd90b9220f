package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/runner/pane"
	"crux/internal/ui/mcp"
	"crux/pkg/types"
)

// agentClient returns a client for the team of the agent that this process runs in, or nil.
func agentClient() *api.Client {
	if client := api.NewClient(project.OfAgent()); client.Token != "" && client.Project != "" {
		return client
	}
	return nil
}

func (a *app) mcpCommand() *cobra.Command {
	var instructionsFile string
	command := &cobra.Command{
		Use: "mcp", Args: cobra.NoArgs,
		Short: "Serve crux's tools to an agent, over MCP on standard input and output",
		Long: "crux gives this server to each agent that it launches through an adapter. It knows\n" +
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
					pane.ToolsListed(client.Project, os.Getenv(project.AgentVariable))
				}
			})
		},
	}
	command.Flags().StringVar(&instructionsFile, "instructions", "", "give the agent the text of this `file` as the server's instructions")
	return command
}

// recallCommand is what an agent's hook runs when its conversation starts anew. Like
// every hook of crux's, it never fails.
func (a *app) recallCommand() *cobra.Command {
	return &cobra.Command{
		Use: "recall", Args: cobra.NoArgs, Hidden: true,
		Run: func(command *cobra.Command, _ []string) {
			client := agentClient()
			if client == nil {
				return
			}
			ctx, cancel := context.WithTimeout(command.Context(), 3*time.Second)
			defer cancel()
			work, err := api.Work.Do(ctx, client, api.None{})
			// Some agents run the hook only as the first message arrives, which speaks for itself.
			if work.Current != nil && (work.Current.Raw || work.Current.Status == types.StatusDelivering) {
				work.Current = nil
				work.Task = nil
			}
			if err == nil && (work.Current != nil || len(work.Awaited) > 0) {
				_ = printJSON(map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": "SessionStart", "additionalContext": mcp.Recall(work)}})
			}
		},
	}
}
