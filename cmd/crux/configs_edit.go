package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
	"crux/internal/ui/editor"
)

func (a *app) configsEditCommand() *cobra.Command {
	return a.withConfigs(&cobra.Command{
		Use: "edit CONNECTOR [FILE]", Args: cobra.RangeArgs(1, 2),
		Short:   "Edit a config file in $VISUAL or $EDITOR",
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
		save := func(edited []byte) (err error) {
			saved, err = c.file.Write(string(edited), c.Version)
			return err
		}
		if _, err := editor.Edit(c.Path, []byte(c.Content), save); err != nil {
			return err
		}
		return a.printSaved(saved, saved, "Saved")
	})
}
