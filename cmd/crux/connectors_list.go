package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) connectorsListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Args: cobra.NoArgs, RunE: withSignalCleanup(a.listConnectors),
		Short:   "List every script, with its origin and any error",
		Example: "  crux connectors list\n  crux connectors list --json",
	}
}

func (a *app) listConnectors(command *cobra.Command, _ []string) error {
	entries, err := author.List(command.Context(), a.projectRoot(), version())
	if command.Context().Err() != nil {
		return err
	}
	if a.json {
		return errors.Join(err, printJSON(entries))
	}
	var rows [][]cell
	var failures string
	for _, e := range entries {
		status := cell{"enabled", green}
		source := e.Path
		switch {
		case !e.Enabled:
			status = cell{"disabled", dim}
		case !e.Active:
			status = cell{"replaced", dim}
		case e.Error != "":
			status = cell{"broken", red}
		}
		if e.Error != "" {
			failures += "\n" + e.Error
		}
		if e.BuiltIn {
			source = "crux " + e.Version
		}
		rows = append(rows, []cell{
			{format.OneLine(e.ShortName, 64), bold}, {text: format.OneLine(e.Name, 30)}, {text: string(e.Origin)}, status,
			{text: format.OneLine(source, 200)},
		})
	}
	printTable([]string{"CONNECTOR", "NAME", "ORIGIN", "STATUS", "SOURCE"}, rows)
	if failures != "" {
		fmt.Println(types.StripControls(failures))
	}
	noteIfOnlyBuiltIns()
	return err
}
