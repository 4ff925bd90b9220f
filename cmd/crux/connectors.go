package main

import (
	"errors"
	"fmt"
	"io"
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
		Long: "A connector is built in, or yours in $XDG_CONFIG_HOME/crux/connectors, or a project's\n" +
			"in .crux/agents. An enabled script of yours replaces the built-in of its name. A change\n" +
			"applies to the next session. Without a subcommand, this lists them.",
		Example: "  crux connectors list\n  crux connectors new my-agent\n  crux connectors test my-agent",
		RunE:    withSignalCleanup(a.listConnectors),
	}
	command.AddCommand(
		a.connectorsListCommand(), a.connectorsShowCommand(), a.connectorsNewCommand(), a.connectorsAddCommand(),
		a.connectorsEditCommand(), a.connectorsTestCommand(), a.connectorsEnableCommand(), a.connectorsDisableCommand(),
		a.connectorsRemoveCommand(), a.connectorsResetCommand(),
	)
	return command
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

// pickFunc is author.Pick or author.PickToChange.
type pickFunc func(author.Choice, string, func(catalog.Script) bool) (catalog.Script, error)

// withScript gives a command a body that runs on the script that its argument names. If several scripts
// have that name, it picks the highest-ranking one for which isPreferred is true.
func (a *app) withScript(
	command *cobra.Command, pick pickFunc, isPreferred func(catalog.Script) bool, run func(*cobra.Command, catalog.Script) error,
) *cobra.Command {
	var choice author.Choice
	command.Args = cobra.ExactArgs(1)
	command.ValidArgsFunction = completeFirstArg(a.allConnectorNames)
	command.RunE = func(command *cobra.Command, args []string) error {
		choice.Name = args[0]
		script, err := pick(choice, a.projectRoot(), isPreferred)
		if errors.Is(err, author.ErrAmbiguous) {
			return types.Invalidf("%v", err)
		}
		if err != nil {
			noteIfOnlyBuiltIns()
			return asUsageError(err)
		}
		return run(command, script)
	}
	command.Flags().Var((*originFlag)(&choice.Origin), "origin", "if several scripts have this name, pick the builtin, user or project one")
	command.Flags().StringVar(&choice.Path, "file", "", "if several scripts have this name, pick the one in `FILE`")
	completeFlag(command, "origin", fixedChoices(origins...))
	return command
}

func noteIfOnlyBuiltIns() {
	if catalog.IgnoresUserScripts() {
		printNote("%s is set, so only the built-ins count, and all are enabled", catalog.IgnoreVariable)
	}
}

func (a *app) readScriptFile(name string) (script catalog.Script, err error) {
	script = catalog.Script{Origin: catalog.User, Path: "stdin", Enabled: true}
	file := os.Stdin
	if name != "-" {
		script.Path = a.resolvePath(name)
		if file, err = os.Open(script.Path); err != nil {
			return script, types.Invalidf("%v", err)
		}
		defer file.Close()
	}
	source, err := io.ReadAll(io.LimitReader(file, catalog.MaxSize+1))
	script.Source = string(source)
	if err != nil {
		return script, types.Invalidf("%v", err)
	}
	return script, nil
}

func (a *app) printSavedScript(saved author.Saved, err error) error {
	if author.IsScriptError(err) || errors.Is(err, author.ErrAmbiguous) {
		return types.Invalidf("%v", err)
	}
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Saved %s as %s.%s", saved.ShortName, saved.Path, describeBackups(saved.Backups))
	if saved.ReplacesBuiltIn {
		text += fmt.Sprintf("\nIt replaces the built-in. An upgrade of crux leaves it as it is, so it gets no fixes;\n"+
			"`crux connectors reset %s` brings the built-in back.", saved.ShortName)
	}
	noteIfOnlyBuiltIns()
	return a.printResult(saved, "%s", text)
}

func describeBackups(backups []string) (text string) {
	for _, path := range backups {
		text += "\nThe old script is kept as " + path
	}
	return text
}

// withSetEnabled gives a command the body that enables or disables a script.
func (a *app) withSetEnabled(enabled bool, command *cobra.Command) *cobra.Command {
	wouldChange := func(script catalog.Script) bool { return script.Enabled != enabled }
	return a.withScript(command, author.PickToChange, wouldChange, func(_ *cobra.Command, script catalog.Script) error {
		if err := catalog.SetEnabled(script, enabled); err != nil {
			return err
		}
		noteIfOnlyBuiltIns()
		result := map[string]any{"short_name": script.ShortName, "origin": script.Origin, "path": script.Path, "enabled": enabled}
		return a.printResult(result, "The %s script %s is %sd.%s",
			script.Origin, script.ShortName, command.Name(), a.describeReplacement(script))
	})
}

// describeReplacement names the script that is in use under this one's name, if that is another script.
func (a *app) describeReplacement(script catalog.Script) string {
	active, err := catalog.Find(script.ShortName, a.projectRoot())
	switch {
	case err != nil || active.Path == script.Path:
		return ""
	case active.Origin == script.Origin:
		return fmt.Sprintf(" %s is in use.", active.Path)
	}
	return fmt.Sprintf(" The %s one is in use.", active.Origin)
}
