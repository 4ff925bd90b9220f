package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/ui/mcp"
)

// recallCommand is what an agent's hook runs when its conversation is cleared or compacted.
// Like crux's other hooks, it never fails.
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
			work, err := api.CurrentWork.Do(ctx, client, api.None{})
			if err != nil {
				return
			}
			if text := mcp.RecallAtSessionStart(work); text != "" {
				output := map[string]string{"hookEventName": "SessionStart", "additionalContext": text}
				_ = printJSON(map[string]any{"hookSpecificOutput": output})
			}
		},
	}
}
