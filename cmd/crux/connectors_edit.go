package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/internal/ui/editor"
)

func (a *app) connectorsEditCommand() *cobra.Command {
	return a.withScript(&cobra.Command{
		Use: "edit NAME", Short: "Edit a script in $VISUAL or $EDITOR",
		Long: "The result is checked before it is saved; if it is refused, the error says where your\n" +
			"edit is. A changed built-in is saved as your own script, which no upgrade touches.",
		Example: "  crux connectors edit my-agent",
	}, author.PickToChange, author.Any, func(command *cobra.Command, script catalog.Script) error {
		switch {
		case a.noInput:
			return fmt.Errorf("%w; `crux connectors add FILE` saves a script without an editor", errNeedsPerson)
		case script.Error != "" && script.Source == "":
			return errors.New(script.Error)
		case script.Origin == catalog.BuiltIn:
			if err := catalog.CheckNameFree(script.ShortName); err != nil {
				return fmt.Errorf("%w; edit that, or run `crux connectors reset %s` first", err, script.ShortName)
			}
		}
		var saved author.Saved
		changed, err := editor.Edit(script.Path, []byte(script.Source), func(edited []byte) (err error) {
			if script.Origin != catalog.BuiltIn && catalog.Read(script.Path, script.Origin).Source != script.Source {
				return fmt.Errorf("%s has changed meanwhile", script.Path)
			}
			saved, err = author.Update(command.Context(), script, string(edited), nil)
			return err
		})
		if err == nil && !changed {
			unchanged := author.Saved{ShortName: script.ShortName, Path: script.Path, Backups: []string{}}
			return a.printResult(unchanged, "%s is unchanged.", script.ShortName)
		}
		if err == nil && !script.Enabled && script.Origin != catalog.BuiltIn {
			printNote("it is still disabled; run `crux connectors enable %s`", script.ShortName)
		}
		return a.printSavedScript(saved, err)
	})
}
