package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/catalog"
	"crux/internal/connector"
)

func (a *app) scan() *cobra.Command {
	var fresh bool
	command := &cobra.Command{
		Use: "scan", Args: cobra.NoArgs,
		Short: "Find the agents that are installed, with their versions",
		Long: "Asks every enabled connector at once, but none of a project's. An agent that was\n" +
			"found is remembered for a minute. A script that fails is a row with an error, and\n" +
			"leaves the exit status 0.",
		Example: "  crux scan\n  crux scan --fresh --json",
		RunE: tidily(func(command *cobra.Command, _ []string) error {
			scripts, err := catalog.Active("")
			if err != nil {
				note("%v", err)
			}
			sightings := connector.Scan(command.Context(), scripts, fresh)
			if err := command.Context().Err(); err != nil {
				return err
			}
			if a.json {
				return printJSON(sightings)
			}
			printSightings(sightings)
			return nil
		}),
	}
	command.Flags().BoolVar(&fresh, "fresh", false, "look again for the agents that are remembered")
	return command
}

func printSightings(sightings []connector.Sighting) {
	var rows [][]cell
	var failures string
	for _, s := range sightings {
		status := cell{"not found", dim}
		if s.Available {
			status = cell{"found", green}
		} else if s.Error != "" {
			status, failures = cell{"error", red}, failures+"\n"+s.ShortName+": "+s.Error
		}
		rows = append(rows, []cell{{oneLine(s.ShortName, 64), bold}, {text: oneLine(s.Name, 30)}, status, {text: oneLine(s.Version, 24)}, {text: oneLine(s.ProcessPath, 200)}})
	}
	printTable([]string{"CONNECTOR", "NAME", "STATUS", "VERSION", "PATH"}, rows)
	if failures != "" {
		fmt.Println(printable(failures))
	}
}
