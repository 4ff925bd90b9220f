package main

import (
	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) cancelCommand() *cobra.Command {
	return a.withMessageCall(api.Cancel, &cobra.Command{
		Use: "cancel ID", Short: "Drop a message, and interrupt its turn if that is running", Example: "  crux cancel m12",
	})
}

func (a *app) retryCommand() *cobra.Command {
	return a.withMessageCall(api.Retry, &cobra.Command{
		Use: "retry ID", Short: "Queue a failed, cancelled or unconfirmed message again", Example: "  crux retry m12 && crux wait m12",
	})
}

// withMessageCall completes a command that makes one call about one message.
func (a *app) withMessageCall(c api.Call[api.MessageRequest, types.Message], command *cobra.Command) *cobra.Command {
	command.Args, command.ValidArgsFunction = cobra.ExactArgs(1), completeFirstArg(a.messageIDs)
	command.RunE = func(command *cobra.Command, args []string) error {
		m, err := call(command.Context(), a, c, api.MessageRequest{ID: args[0]})
		if err != nil {
			return err
		}
		return a.printResult(m, "%s is %s.", m.ID, m.Status)
	}
	return command
}
