package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/traffic"
	"crux/pkg/types"
)

func (a *app) trafficExportCommand() *cobra.Command {
	var query traffic.Query
	var output string
	command := &cobra.Command{
		Use: "export", Args: cobra.NoArgs,
		Short:   "Write the recorded exchanges as HAR",
		Long:    "A browser's developer tools open the file. It holds no credentials, but all prompts and answers.",
		Example: "  crux traffic export --output team.har\n  crux traffic export --agent lead | jq .log.entries",
		RunE: a.withTraffic(func(command *cobra.Command, _ []string, store *traffic.Store) error {
			written, err := a.exportHAR(command.Context(), store, query, output)
			if err == nil && written == 0 {
				printNote("%s", a.describeNoTraffic(query))
			}
			return err
		}),
	}
	a.trafficAgentFlag(command, &query.Agent)
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, which only you can read")
	return command
}

// exportHAR writes to a file, or to standard output if path is "" or "-". It returns the number of exchanges.
func (a *app) exportHAR(ctx context.Context, store *traffic.Store, query traffic.Query, path string) (int, error) {
	if path == "" || path == "-" {
		return store.WriteHAR(ctx, os.Stdout, query, version())
	}
	written, err := store.WriteHARFile(ctx, path, query, version())
	if err != nil {
		return written, fmt.Errorf("write %s: %w", path, err)
	}
	result := map[string]any{"path": path, "exchanges": written}
	return written, a.printResult(result, "Wrote %s to %s.", types.Count(written, "exchange"), path)
}
