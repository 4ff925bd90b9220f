package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
)

func (a *app) configsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "configs",
		Short: "Show and change an agent's own config files and MCP servers",
		Long: "Only files that `crux recon` finds can be opened. FILE is a path or its last part, and\n" +
			"defaults to the agent's main file. Each change leaves a backup.",
		Example: "  crux configs list claudecode\n  crux configs show codex\n  crux configs edit claudecode CLAUDE.md",
	}
	return withSubcommands(command, a.configsListCommand(), a.configsShowCommand(), a.configsEditCommand(), a.configsMCPCommand())
}

// withConfigs gives a command a body that finds the config files of the connector in its first argument.
func (a *app) withConfigs(command *cobra.Command, run func(configs configedit.Configs, otherArgs []string) error) *cobra.Command {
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

// configContent is a file with its content.
type configContent struct {
	configedit.Info
	Content string `json:"content"`
	Version string `json:"version"`
	file    configedit.File
}

// readConfig reads the file that args names, or the agent's main file if args is empty.
func readConfig(configs configedit.Configs, args []string) (c configContent, err error) {
	name := ""
	if len(args) > 0 {
		name = args[0]
	}
	if c.file, err = configs.File(name); err != nil {
		return c, err
	}
	c.Info = c.file.Info()
	c.Content, c.Version, err = c.file.Read()
	return c, err
}

func (a *app) printSaved(value any, saved configedit.Saved, what string) error {
	if !saved.Changed {
		return a.printResult(value, "%s is unchanged.", saved.Path)
	}
	return a.printResult(value, "%s %s\nBackup: %s", what, saved.Path, saved.Backup)
}
