package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crux/internal/runner/spool"
)

// hookCommand is what an agent's hooks run. It never fails, since an agent may
// take a failed hook as an order to stop, and the screen is enough without it.
func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hook SPOOL", Args: cobra.ExactArgs(1), Hidden: true,
		Run: func(_ *cobra.Command, args []string) {
			payload, ok := hookPayload()
			if dir, err := os.OpenRoot(filepath.Dir(args[0])); ok && err == nil {
				_ = spool.File{Dir: dir, Name: filepath.Base(args[0])}.Append(payload)
			}
		},
	}
}

func hookPayload() ([]byte, bool) {
	payload, err := spool.ReadPayload(os.Stdin)
	if err != nil {
		fmt.Fprintln(os.Stderr, "crux:", err)
	}
	return payload, err == nil
}
