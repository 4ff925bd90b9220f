package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) scanCommand() *cobra.Command {
	var request api.NodeRequest
	command := &cobra.Command{
		Use: "scan", Args: cobra.NoArgs,
		Short: "Find the agents that are installed, with their versions",
		Long: "Runs every enabled connector at once, except a project's own. An agent that was found\n" +
			"is cached for a minute. If a script fails, its row shows the error, and the exit status\n" +
			"is still 0.",
		Example: "  crux scan\n  crux scan --fresh --json\n  crux scan --node attic",
		RunE: withSignalCleanup(func(command *cobra.Command, _ []string) error {
			results, err := a.scanAgents(command.Context(), request)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(results)
			}
			printScanResults(results)
			return nil
		}),
	}
	command.Flags().BoolVar(&request.Fresh, "fresh", false, "ignore the cache")
	command.Flags().StringVar(&request.Node, "node", "", "look on the running team's node of this `NAME`")
	completeFlag(command, "node", a.nodeNames)
	return command
}

func (a *app) scanAgents(ctx context.Context, request api.NodeRequest) ([]connector.ScanResult, error) {
	if request.Node != "" {
		return callNode[[]connector.ScanResult](ctx, a, api.Scan, request)
	}
	scripts, err := catalog.Active("")
	if err != nil {
		printNote("%v", err)
	}
	results := connector.Scan(ctx, scripts, request.Fresh)
	return results, ctx.Err()
}

func printScanResults(results []connector.ScanResult) {
	var rows [][]cell
	var failures string
	for _, s := range results {
		status := cell{"not found", dim}
		if s.Available {
			status = cell{"found", green}
		} else if s.Error != "" {
			status = cell{"error", red}
			failures += "\n" + s.ShortName + ": " + s.Error
		}
		rows = append(rows, []cell{
			{format.OneLine(s.ShortName, 64), bold}, {text: format.OneLine(s.Name, 30)}, status,
			{text: format.OneLine(s.Version, 24)}, {text: format.OneLine(s.ProcessPath, 200)},
		})
	}
	printTable([]string{"CONNECTOR", "NAME", "STATUS", "VERSION", "PATH"}, rows)
	if failures != "" {
		fmt.Println(types.StripControls(failures))
	}
}
