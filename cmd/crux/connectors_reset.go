package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/connector/catalog"
	"crux/pkg/types"
)

func (a *app) connectorsResetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reset [NAME]", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFirstArg(a.allConnectorNames),
		Short: "Restore one built-in connector, or all of them",
		Long: "Enables the built-in, and removes your script that replaces it, keeping a copy.\n" +
			"Your other scripts are kept.",
		Example: "  crux connectors reset gemini\n  crux connectors reset",
		RunE: func(_ *cobra.Command, args []string) error {
			name := ""
			what := "every built-in"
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
