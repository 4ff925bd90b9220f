package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
)

func (a *app) connectorsRemoveCommand() *cobra.Command {
	isUserScript := func(script catalog.Script) bool { return script.Origin == catalog.User }
	return a.withScript(&cobra.Command{
		Use: "remove NAME", Short: "Remove a script of your own, and keep a backup",
		Example: "  crux connectors remove my-agent",
	}, author.PickToChange, isUserScript, func(_ *cobra.Command, script catalog.Script) error {
		kept, err := catalog.Remove(script)
		if err != nil {
			return err
		}
		backups := []string{kept}
		return a.printResult(map[string]any{"short_name": script.ShortName, "path": script.Path, "backups": backups},
			"Removed %s.%s%s", script.Path, a.describeReplacement(script), describeBackups(backups))
	})
}
