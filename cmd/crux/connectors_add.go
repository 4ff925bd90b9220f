package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
)

func (a *app) connectorsAddCommand() *cobra.Command {
	var replace bool
	var old author.Choice
	command := &cobra.Command{
		Use: "add FILE", Args: cobra.ExactArgs(1),
		Short: "Check a script, and save it as your own",
		Long: "Loads the script, which runs its top level, and saves it as SHORT_NAME.lua in your folder.\n" +
			"It replaces a script of yours with that short name only with --replace. If FILE is -, the\n" +
			"script is read from standard input.",
		Example: "  crux connectors add my-agent.lua\n  crux connectors add my-agent.lua --replace",
		RunE: func(command *cobra.Command, args []string) error {
			script, err := a.readScriptFile(args[0])
			if err != nil {
				return err
			}
			var replaced *author.Choice
			if replace {
				replaced = &old
			}
			saved, err := author.Add(command.Context(), script.Path, script.Source, replaced)
			if _, taken := errors.AsType[*catalog.NameTakenError](err); taken {
				return fmt.Errorf("%w; pass --replace, or change the short_name", err)
			}
			return a.printSavedScript(saved, err)
		},
	}
	command.Flags().BoolVar(&replace, "replace", false, "replace your script of that short name, and keep a copy")
	command.Flags().StringVar(&old.Path, "file", "", "if you have several such scripts, replace the one in `FILE`")
	return command
}
