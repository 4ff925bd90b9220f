package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/runner/hook/permit"
)

// permitCommand is the hook that answers a permission request for a command in `allow`.
func permitCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use: "permit [--in DIR] COMMAND...", Hidden: true,
		Run: func(_ *cobra.Command, allowed []string) {
			rules := permit.Rules{Commands: allowed, Dir: dir}
			if payload, ok := hookPayload(); ok && rules.AllowsRequest(payload) {
				fmt.Println(permit.Granted)
			}
		},
	}
	command.Flags().StringVar(&dir, "in", "", "the agent's folder")
	command.Flags().SetInterspersed(false)
	return command
}
