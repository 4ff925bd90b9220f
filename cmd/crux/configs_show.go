package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
	"crux/pkg/types"
)

func (a *app) configsShowCommand() *cobra.Command {
	var reveal bool
	command := a.withConfigs(&cobra.Command{
		Use: "show CONNECTOR [FILE]", Args: cobra.RangeArgs(1, 2),
		Short:   "Print a config file, with its secrets hidden",
		Example: "  crux configs show claudecode .mcp.json",
	}, func(configs configedit.Configs, args []string) error {
		c, err := readConfig(configs, args)
		if err != nil {
			return err
		}
		if !reveal {
			if c.Content, err = c.file.Hide(c.Content); err != nil {
				return fmt.Errorf("%w\nsecrets cannot be hidden in a broken file; pass --reveal, or fix it with `crux configs edit`", err)
			}
		}
		if a.json {
			return printJSON(c)
		}
		if isTerminal(os.Stdout) {
			c.Content = types.StripControls(c.Content)
		}
		_, err = fmt.Print(c.Content)
		return err
	})
	command.Flags().BoolVar(&reveal, "reveal", false, "show secrets too")
	return command
}
