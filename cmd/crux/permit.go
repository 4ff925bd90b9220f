package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/runner/hook"
	"crux/internal/runner/hook/permit"
)

// permitCommand is the hook that answers a permission request for a command in `allow`.
func permitCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use: "permit [--in DIR] COMMAND...", Hidden: true,
		Run: func(_ *cobra.Command, allowed []string) {
			rules := permit.Rules{Commands: allowed, Dir: dir}
			if err := hook.Permit(os.Stdin, os.Stdout, rules); err != nil {
				fmt.Fprintln(os.Stderr, "crux:", err)
			}
		},
	}
	command.Flags().StringVar(&dir, "in", "", "the agent's folder")
	command.Flags().SetInterspersed(false)
	return command
}
