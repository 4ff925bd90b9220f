package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/pkg/types"
)

func (a *app) connectorsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "connectors", Args: cobra.NoArgs,
		Short: "List, change, write and test Lua connectors",
		Long: "A connector is built in, or your own in $XDG_CONFIG_HOME/crux/connectors, or a project's\n" +
			"in .crux/agents. An enabled script of yours replaces the built-in of its name. A change\n" +
			"applies to the next session. Alone, this command lists them.",
		Example: "  crux connectors list\n  crux connectors new my-agent\n  crux connectors test my-agent",
		RunE:    withSignalCleanup(a.listConnectors),
	}
	command.AddCommand(
		&cobra.Command{
			Use: "list", Args: cobra.NoArgs, RunE: withSignalCleanup(a.listConnectors),
			Short:   "List every script, with its origin and what is wrong with it",
			Example: "  crux connectors list\n  crux connectors list --json",
		},
		a.connectorsShowCommand(), a.connectorsNewCommand(), a.connectorsAddCommand(), a.connectorsEditCommand(), a.connectorsTestCommand(),
		a.switchConnector("enable", true), a.switchConnector("disable", false), a.connectorsRemoveCommand(), a.connectorsResetCommand(),
	)
	return command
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
		rows = append(rows, []cell{{oneLine(e.ShortName, 64), bold}, {text: oneLine(e.Name, 30)}, {text: string(e.Origin)}, status, {text: oneLine(source, 200)}})
	}
	printTable([]string{"CONNECTOR", "NAME", "ORIGIN", "STATUS", "SOURCE"}, rows)
	if failures != "" {
		fmt.Println(printable(failures))
	}
	noteIfOnlyBuiltIns()
	return err
}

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
			script.Source = printable(script.Source)
		}
		_, err = fmt.Print(script.Source)
		return err
	})
}

// originFlag is a flag that takes a script's origin.
type originFlag catalog.Origin

var origins = []string{string(catalog.BuiltIn), string(catalog.User), string(catalog.Project)}

func (o *originFlag) Type() string   { return "origin" }
func (o *originFlag) String() string { return string(*o) }

func (o *originFlag) Set(text string) error {
	*o = originFlag(text)
	if !slices.Contains(origins, text) {
		return errors.New("use builtin, user or project")
	}
	return nil
}

func isEnabled(script catalog.Script) bool { return script.Enabled }

// picker is author.Pick or author.PickToChange.
type picker func(author.Choice, string, func(catalog.Script) bool) (catalog.Script, error)

// withScript completes a command whose argument names a script. Of several with
// that name, it takes the highest in rank that suits.
func (a *app) withScript(command *cobra.Command, pick picker, suits func(catalog.Script) bool, run func(*cobra.Command, catalog.Script) error) *cobra.Command {
	var choice author.Choice
	command.Args, command.ValidArgsFunction = cobra.ExactArgs(1), completeFirstArg(a.allConnectorNames)
	command.RunE = func(command *cobra.Command, args []string) error {
		choice.Name = args[0]
		script, err := pick(choice, a.projectRoot(), suits)
		if errors.Is(err, author.ErrAmbiguous) {
			return types.Invalidf("%v", err)
		} else if err != nil {
			noteIfOnlyBuiltIns()
			return asUsageError(err)
		}
		return run(command, script)
	}
	command.Flags().Var((*originFlag)(&choice.Origin), "origin", "of several scripts with this name, the builtin, user or project one")
	command.Flags().StringVar(&choice.Path, "file", "", "of several scripts with this name, the one in `FILE`")
	completeFlag(command, "origin", fixedChoices(origins...))
	return command
}

func (a *app) allConnectorNames() (names []string) {
	scripts, _ := catalog.List(a.projectRoot()) // the rest can still be offered
	for _, script := range scripts {
		names = append(names, script.ShortName)
	}
	return slices.Compact(names)
}

func noteIfOnlyBuiltIns() {
	if catalog.Ignoring() {
		printNote("%s is set, so only the built-ins count, and all are enabled", catalog.IgnoreVariable)
	}
}
