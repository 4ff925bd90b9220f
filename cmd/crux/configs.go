package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
	"crux/internal/ui/editor"
)

func (a *app) configsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "configs",
		Short: "Show and change an agent's own config files and MCP servers",
		Long: "Only files that `crux recon` finds can be opened. FILE is a path, or enough of its end;\n" +
			"without it, the agent's main file is meant. Each change leaves a backup.",
		Example: "  crux configs list claudecode\n  crux configs show codex\n  crux configs edit claudecode CLAUDE.md",
	}
	return withSubcommands(command, a.configsListCommand(), a.configsShowCommand(), a.configsEditCommand(), a.configsMCPCommand())
}

// withSubcommands makes an unknown subcommand bad usage, where cobra would print help.
func withSubcommands(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}

// withConfigs has a command run on the files of the connector that it names first.
func (a *app) withConfigs(command *cobra.Command, run func(configs configedit.Configs, rest []string) error) *cobra.Command {
	command.ValidArgsFunction = a.completeConnectors
	command.RunE = func(command *cobra.Command, args []string) error {
		script, err := a.findScript(args[0])
		if err != nil {
			return err
		}
		configs, err := configedit.Find(command.Context(), script, a.dir)
		if err != nil {
			return err
		}
		return run(configs, args[1:])
	}
	return command
}

func (a *app) configsListCommand() *cobra.Command {
	return a.withConfigs(&cobra.Command{
		Use: "list CONNECTOR", Args: cobra.ExactArgs(1),
		Short:   "List the files",
		Example: "  crux configs list gemini --json",
	}, func(configs configedit.Configs, _ []string) error {
		files := []configedit.Info{}
		rows := [][]cell{}
		for _, file := range configs.Files() {
			info := file.Info()
			files, rows = append(files, info), append(rows, []cell{{printable(info.Type), dim}, {text: printable(info.Path)}})
		}
		if a.json || len(files) == 0 {
			return a.printResult(files, "No config files were found.")
		}
		printTable([]string{"TYPE", "FILE"}, rows)
		return nil
	})
}

// shownConfig is a file with its content.
type shownConfig struct {
	configedit.Info
	Content string `json:"content"`
	Version string `json:"version"`
	file    configedit.File
}

func readConfig(configs configedit.Configs, args []string) (c shownConfig, err error) {
	if c.file, err = configs.File(append(args, "")[0]); err == nil {
		c.Info = c.file.Info()
		c.Content, c.Version, err = c.file.Read()
	}
	return c, err
}

func (a *app) configsShowCommand() *cobra.Command {
	var reveal bool
	command := a.withConfigs(&cobra.Command{
		Use: "show CONNECTOR [FILE]", Args: cobra.RangeArgs(1, 2),
		Short:   "Print a file, with its secrets hidden",
		Example: "  crux configs show claudecode .mcp.json",
	}, func(configs configedit.Configs, args []string) error {
		c, err := readConfig(configs, args)
		if err != nil {
			return err
		}
		if !reveal {
			if c.Content, err = c.file.Hide(c.Content); err != nil {
				return fmt.Errorf("%w\nsecrets cannot be hidden in a broken file; pass --reveal, or mend it with `crux configs edit`", err)
			}
		}
		if a.json {
			return printJSON(c)
		}
		if isTerminal(os.Stdout) {
			c.Content = printable(c.Content)
		}
		_, err = fmt.Print(c.Content)
		return err
	})
	command.Flags().BoolVar(&reveal, "reveal", false, "show secrets too")
	return command
}

func (a *app) configsEditCommand() *cobra.Command {
	return a.withConfigs(&cobra.Command{
		Use: "edit CONNECTOR [FILE]", Args: cobra.RangeArgs(1, 2),
		Short:   "Change a file in $VISUAL or $EDITOR",
		Example: "  crux configs edit codex",
	}, func(configs configedit.Configs, args []string) error {
		c, err := readConfig(configs, args)
		if err != nil {
			return err
		}
		if a.noInput {
			return fmt.Errorf("an editor needs a person; %w", errNeedsPerson)
		}
		saved := configedit.Saved{Path: c.Path, Version: c.Version}
		if _, err := editor.Edit(c.Path, []byte(c.Content), func(edited []byte) (err error) {
			saved, err = c.file.Write(string(edited), c.Version)
			return err
		}); err != nil {
			return err
		}
		return a.printSaved(saved, saved, "Saved")
	})
}

func (a *app) printSaved(value any, saved configedit.Saved, what string) error {
	if !saved.Changed {
		return a.printResult(value, "%s is unchanged.", saved.Path)
	}
	return a.printResult(value, "%s %s\nBackup: %s", what, saved.Path, saved.Backup)
}
