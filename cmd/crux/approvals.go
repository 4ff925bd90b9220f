package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/ui/format"
)

func (a *app) approvalsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "approvals", Args: cobra.NoArgs,
		Short:   "List the requests that agents are waiting on",
		Example: "  crux approvals\n  crux approvals --json",
		RunE: func(command *cobra.Command, _ []string) error {
			approvals, err := call(command.Context(), a, api.Approvals, api.None{})
			if err != nil {
				return err
			}
			if a.json || len(approvals) == 0 {
				return a.printResult(approvals, "No agent is asking anything.")
			}
			var rows [][]cell
			for _, approval := range approvals {
				answers := cmp.Or(strings.Join(approval.Answers, ", "), "in its pane")
				if approval.OfflineNode != "" {
					answers = "once node " + approval.OfflineNode + " is back"
				}
				rows = append(rows, []cell{
					{approval.ID, bold}, {text: approval.Agent}, {text: time.Since(approval.Since).Round(time.Second).String()},
					{text: answers},
					{text: format.OneLine(approval.Summary, len(approval.Summary))}, // never cut, as nobody should approve half a command
				})
			}
			printTable([]string{"ID", "AGENT", "FOR", "ANSWERS", "ASKS"}, rows)
			return nil
		},
	}
}

// withApprovalCall gives a command the body that answers the request that it names.
func (a *app) withApprovalCall(c api.Call[api.MessageRequest, api.Approval], done string, command *cobra.Command) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	command.ValidArgsFunction = completeFirstArg(a.approvalIDs)
	command.RunE = func(command *cobra.Command, args []string) error {
		approval, err := call(command.Context(), a, c, api.MessageRequest{ID: args[0]})
		if err != nil {
			return err
		}
		return a.printResult(approval, "%s for %s: %s", done, approval.Agent, approval.Summary)
	}
	return command
}
