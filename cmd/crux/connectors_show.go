package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/pkg/types"
)

func (a *app) connectorsShowCommand() *cobra.Command {
	return a.withScript(&cobra.Command{
		Use: "show NAME", Short: "Print a script's source",
		Example: "  crux connectors show claudecode\n  crux connectors show gemini --origin builtin > mine.lua",
	}, author.Pick, isEnabled, func(command *cobra.Command, script catalog.Script) (err error) {
		switch {
		case a.json:
			return printJSON(author.Inspect(command.Context(), script, version()))
		case script.Error != "" && script.Source == "":
			return errors.New(script.Error)
		case isTerminal(os.Stdout):
			script.Source = types.StripControls(script.Source)
		}
		_, err = fmt.Print(script.Source)
		return err
	})
}

func isEnabled(script catalog.Script) bool { return script.Enabled }
