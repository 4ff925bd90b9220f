package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/internal/ui/editor"
	"crux/pkg/types"
)

func (a *app) connectorsNewCommand() *cobra.Command {
	return &cobra.Command{
		Use: "new NAME", Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		Short:   "Start a connector of your own, from one that works",
		Example: "  crux connectors new my-agent",
		RunE: func(command *cobra.Command, args []string) error {
			saved, err := author.New(command.Context(), args[0])
			if err = a.printSavedScript(saved, err); err == nil && !a.json {
				fmt.Printf("\nNext:\n  crux connectors test %s\n  crux connectors edit %[1]s\n  crux ask %[1]s hello\n", saved.ShortName)
			}
			return err
		},
	}
}

func (a *app) connectorsAddCommand() *cobra.Command {
	var replace bool
	var old author.Choice
	command := &cobra.Command{
		Use: "add FILE", Args: cobra.ExactArgs(1),
		Short: "Check a script, and save it as your own",
		Long: "Loads the script, which runs its top level, and saves it as SHORT_NAME.lua in your folder.\n" +
			"A script of yours with that short name stays, unless --replace. With - it reads standard input.",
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
			if _, taken := errors.AsType[*catalog.TakenError](err); taken {
				return fmt.Errorf("%w; pass --replace, or change the short_name", err)
			}
			return a.printSavedScript(saved, err)
		},
	}
	command.Flags().BoolVar(&replace, "replace", false, "replace your script of that short name, and keep a copy")
	command.Flags().StringVar(&old.Path, "file", "", "of several such scripts, replace the one in `FILE`")
	return command
}

func (a *app) readScriptFile(name string) (script catalog.Script, err error) {
	script = catalog.Script{Origin: catalog.User, Path: "stdin", Enabled: true}
	file := os.Stdin
	if name != "-" {
		script.Path = name
		if !filepath.IsAbs(name) {
			script.Path = filepath.Join(a.dir, name)
		}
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

func (a *app) connectorsEditCommand() *cobra.Command {
	return a.withScript(&cobra.Command{
		Use: "edit NAME", Short: "Change a script in $VISUAL or $EDITOR",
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
			if err := catalog.CheckFree(script.ShortName); err != nil {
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
			return a.printResult(author.Saved{ShortName: script.ShortName, Path: script.Path, Backups: []string{}}, "%s is unchanged.", script.ShortName)
		}
		if err == nil && !script.Enabled && script.Origin != catalog.BuiltIn {
			printNote("it is still disabled; run `crux connectors enable %s`", script.ShortName)
		}
		return a.printSavedScript(saved, err)
	})
}

func (a *app) printSavedScript(saved author.Saved, err error) error {
	if author.IsFault(err) || errors.Is(err, author.ErrAmbiguous) {
		return types.Invalidf("%v", err)
	} else if err != nil {
		return err
	}
	text := fmt.Sprintf("Saved %s as %s.%s", saved.ShortName, saved.Path, describeBackups(saved.Backups))
	if saved.ReplacesBuiltIn {
		text += fmt.Sprintf("\nIt replaces the built-in. An upgrade of crux leaves it as it is, so it gets no fixes;\n`crux connectors reset %s` brings the built-in back.", saved.ShortName)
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

func (a *app) switchConnector(verb string, on bool) *cobra.Command {
	short := "Switch a script off, and keep it"
	if on {
		short = "Switch a script on again"
	}
	return a.withScript(&cobra.Command{
		Use: verb + " NAME", Short: short,
		Example: fmt.Sprintf("  crux connectors %s cursor\n  crux connectors %[1]s gemini --origin user", verb),
	}, author.PickToChange, func(script catalog.Script) bool { return script.Enabled != on }, func(_ *cobra.Command, script catalog.Script) error {
		if err := catalog.SetEnabled(script, on); err != nil {
			return err
		}
		noteIfOnlyBuiltIns()
		return a.printResult(map[string]any{"short_name": script.ShortName, "origin": script.Origin, "path": script.Path, "enabled": on},
			"The %s script %s is %sd.%s", script.Origin, script.ShortName, verb, a.describeReplacement(script))
	})
}

// describeReplacement names the script that counts, if that is another one.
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

func (a *app) connectorsRemoveCommand() *cobra.Command {
	return a.withScript(&cobra.Command{
		Use: "remove NAME", Short: "Take away a script of your own, and keep a copy",
		Example: "  crux connectors remove my-agent",
	}, author.PickToChange, func(script catalog.Script) bool { return script.Origin == catalog.User }, func(_ *cobra.Command, script catalog.Script) error {
		kept, err := catalog.Remove(script)
		if err != nil {
			return err
		}
		backups := []string{kept}
		return a.printResult(map[string]any{"short_name": script.ShortName, "path": script.Path, "backups": backups},
			"Removed %s.%s%s", script.Path, a.describeReplacement(script), describeBackups(backups))
	})
}

func (a *app) connectorsResetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reset [NAME]", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFirstArg(a.allConnectorNames),
		Short: "Restore one built-in, or all",
		Long: "Enables the built-in, and removes your script that replaces it, keeping a copy.\n" +
			"Your scripts with names of their own stay.",
		Example: "  crux connectors reset gemini\n  crux connectors reset",
		RunE: func(_ *cobra.Command, args []string) error {
			name, what := "", "every built-in"
			if len(args) > 0 {
				name = args[0]
				what = "the built-in " + args[0]
				if name == "" {
					return types.Invalidf("the name is empty; leave it out to restore every built-in")
				}
			}
			kept, err := catalog.Reset(name, nil)
			if err != nil {
				return asUsageError(fmt.Errorf("%w%s", err, describeBackups(kept)))
			}
			return a.printResult(map[string]any{"backups": kept}, "Restored %s.%s", what, describeBackups(kept))
		},
	}
}
