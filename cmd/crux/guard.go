package main

import (
	"os"

	"github.com/spf13/cobra"

	"crux/internal/pluginloader"
	"crux/internal/runner/hook"
	"crux/pkg/types"
)

// guardCommand is the hook that judges the tool calls of an agent with a sandbox.
func guardCommand() *cobra.Command {
	return &cobra.Command{
		Use: "guard SANDBOX ADAPTER", Args: cobra.ExactArgs(2), Hidden: true,
		RunE: func(_ *cobra.Command, args []string) error {
			plugin, err := pluginloader.Load(args[1], nil)
			if err != nil || plugin.Confiner == nil {
				return types.Invalidf("no adapter is named %q", args[1])
			}
			if err := hook.Guard(os.Stdin, os.Stdout, args[0], plugin.Confiner); err != nil {
				return types.Invalidf("%v", err) // agents stop the call only for this error's exit status, 2
			}
			return nil
		},
	}
}
