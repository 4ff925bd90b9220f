package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) messagesCommand() *cobra.Command {
	var filter types.MessageFilter
	command := &cobra.Command{
		Use: "messages", Args: cobra.NoArgs,
		Short:   "List messages with their replies, oldest first",
		Long:    "The table shortens texts; `crux wait ID` prints a whole reply, and --json prints everything.",
		Example: "  crux messages --last 20\n  crux messages --search \"parser test\" --json",
		RunE: func(command *cobra.Command, _ []string) error {
			if !a.json {
				filter.TruncateAt = 4096 // far more than a cell shows, in case a text starts with white space
			}
			messages, err := call(command.Context(), a, api.Messages, filter)
			if err != nil {
				return err
			}
			if a.json || len(messages) == 0 {
				return a.printResult(messages, "No messages.")
			}
			var rows [][]cell
			for _, m := range messages {
				rows = append(rows, []cell{
					{text: m.ID}, {text: m.From}, {text: cmp.Or(m.Agent, m.To)}, {string(m.Status), statusColour(m.Status)},
					{text: format.OneLine(m.Text, 40)}, {text: format.OneLine(cmp.Or(m.Error, m.Reply), 60)},
				})
			}
			printTable([]string{"ID", "FROM", "TO", "STATUS", "TEXT", "REPLY OR ERROR"}, rows)
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&filter.Search, "search", "", "only those with all these `WORDS` in their text or reply")
	flags.StringVar(&filter.Agent, "agent", "", "only those given to this `AGENT`")
	flags.StringVar(&filter.Thread, "thread", "", "only the thread of the message `ID`")
	flags.StringVar(&filter.Status, "status", "", "only those with this `STATUS`")
	flags.StringVar(&filter.Type, "type", "", "only those of this `TYPE`, such as decision")
	flags.IntVar(&filter.Last, "last", 0, "only the newest `N`")
	completeFlag(command, "agent", a.agentNames)
	completeFlag(command, "thread", a.messageIDs)
	completeFlag(command, "status", fixedChoices("queued", "delivering", "delivered", "done", "failed", "cancelled", "unconfirmed"))
	return command
}

// withMessageCall gives a command the body that makes one call about the message that it names.
func (a *app) withMessageCall(c api.Call[api.MessageRequest, types.Message], command *cobra.Command) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	command.ValidArgsFunction = completeFirstArg(a.messageIDs)
	command.RunE = func(command *cobra.Command, args []string) error {
		m, err := call(command.Context(), a, c, api.MessageRequest{ID: args[0]})
		if err != nil {
			return err
		}
		return a.printResult(m, "%s is %s.", m.ID, m.Status)
	}
	return command
}
