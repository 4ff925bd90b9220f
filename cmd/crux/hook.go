package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"crux/internal/runner/hook"
)

// hookCommand is what an agent's hooks run. It never fails, since an agent may
// take a failed hook as an order to stop, and the screen is enough without it.
func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hook SPOOL", Args: cobra.ExactArgs(1), Hidden: true,
		Run: func(_ *cobra.Command, args []string) {
			if err := hook.Record(os.Stdin, args[0]); err != nil {
				fmt.Fprintln(os.Stderr, "crux:", err)
			}
		},
	}
}
