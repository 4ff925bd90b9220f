package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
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

func (a *app) printSaved(value any, saved configedit.Saved, what string) error {
	if !saved.Changed {
		return a.printResult(value, "%s is unchanged.", saved.Path)
	}
	return a.printResult(value, "%s %s\nBackup: %s", what, saved.Path, saved.Backup)
}
