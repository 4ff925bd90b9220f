package main

import (
	"github.com/spf13/cobra"

	"crux/internal/connector/configedit"
	"crux/pkg/types"
)

func (a *app) configsListCommand() *cobra.Command {
	return a.withConfigs(&cobra.Command{
		Use: "list CONNECTOR", Args: cobra.ExactArgs(1),
		Short:   "List an agent's config files",
		Example: "  crux configs list gemini --json",
	}, func(configs configedit.Configs, _ []string) error {
		files := []configedit.Info{}
		rows := [][]cell{}
		for _, file := range configs.Files() {
			info := file.Info()
			files = append(files, info)
			rows = append(rows, []cell{{types.StripControls(info.Type), dim}, {text: types.StripControls(info.Path)}})
		}
		if a.json || len(files) == 0 {
			return a.printResult(files, "No config files were found.")
		}
		printTable([]string{"TYPE", "FILE"}, rows)
		return nil
	})
}
