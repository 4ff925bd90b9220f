package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/ui/mcp"
	"crux/pkg/types"
)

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
