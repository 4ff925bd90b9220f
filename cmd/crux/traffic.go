package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/traffic"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

const howToRecord = "Set `intercept: true` on an agent in the team file, then run `crux up` or `crux reload`."

func (a *app) trafficCommand() *cobra.Command {
	var query traffic.Query
	command := &cobra.Command{
		Use: "traffic", Args: cobra.NoArgs,
		Short: "List what agents sent to their models' APIs",
		Long: "Exchanges are recorded for agents that have `intercept: true`, without their credentials.\n" +
			"The newest come last. The team need not be running.",
		Example: "  crux traffic\n  crux traffic --agent lead --last 5 --json\n  crux traffic show 12",
		RunE: a.withTraffic(func(command *cobra.Command, _ []string, store *traffic.Store) error {
			if query.Last < 0 || query.Before < 0 {
				return types.Invalidf("--last and --before take a number of 0 or more")
			}
			if a.json && !command.Flags().Changed("last") {
				query.Last = 0
			}
			exchanges, err := store.List(command.Context(), query)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(exchanges)
			}
			if len(exchanges) == 0 {
				return a.printResult(exchanges, "%s", a.describeNoTraffic(query))
			}
			if elsewhere := a.describeTrafficOnNodes(query.Agent); elsewhere != "" {
				defer printNote("%s", elsewhere)
			}
			printTraffic(exchanges)
			older, err := store.List(command.Context(), traffic.Query{Agent: query.Agent, Before: exchanges[0].ID, Last: 1})
			if len(older) > 0 {
				printNote("there are older ones: add `--before %d`, or `--last 0` for all", exchanges[0].ID)
			}
			return err
		}),
	}
	a.trafficAgentFlag(command, &query.Agent)
	command.Flags().IntVar(&query.Last, "last", 50, "only the newest `N`; 0 is all, as with --json alone")
	command.Flags().Int64Var(&query.Before, "before", 0, "only those older than `ID`")
	command.AddCommand(a.trafficShowCommand(), a.trafficExportCommand(), a.trafficClearCommand())
	return command
}

func (a *app) trafficAgentFlag(command *cobra.Command, agent *string) {
	command.Flags().StringVar(agent, "agent", "", "only the exchanges of `AGENT`")
	completeFlag(command, "agent", a.agentNames)
}

// withTraffic opens the project's recorded traffic for a command. It refuses an agent, since the store
// holds its teammates' conversations.
func (a *app) withTraffic(run func(*cobra.Command, []string, *traffic.Store) error) runFunc {
	return func(command *cobra.Command, args []string) error {
		client, err := a.client()
		if err != nil {
			return err
		}
		if isAgent(client) {
			return fmt.Errorf("%w: traffic", api.ErrUserOnly)
		}
		return traffic.WithStore(client.Project.State(traffic.File), func(store *traffic.Store) error {
			return run(command, args, store)
		})
	}
}

// describeTrafficOnNodes says which nodes record the traffic of an agent, or of any agent if the name is "".
// It returns "" if none does.
func (a *app) describeTrafficOnNodes(agent string) string {
	var nodes []string
	for _, known := range a.knownAgents() {
		switch {
		case known.Node == "" || !known.Intercept:
		case known.Name == agent:
			return fmt.Sprintf("The traffic of %s is recorded on the node %s; run `crux traffic` there.", agent, known.Node)
		case agent == "" && !slices.Contains(nodes, known.Node):
			nodes = append(nodes, known.Node)
		}
	}
	if len(nodes) == 0 {
		return ""
	}
	return "The traffic of agents on " + strings.Join(nodes, ", ") + " is recorded there; run `crux traffic` on the node."
}

func (a *app) describeNoTraffic(query traffic.Query) string {
	elsewhere := a.describeTrafficOnNodes(query.Agent)
	switch {
	case query.Before > 0:
		return fmt.Sprintf("Nothing older than %d is kept.", query.Before)
	case elsewhere != "":
		return elsewhere
	case query.Agent != "":
		return "No traffic of " + query.Agent + " is recorded. " + howToRecord
	}
	return "No traffic is recorded. " + howToRecord
}

func printTraffic(exchanges []traffic.Summary) {
	var rows [][]cell
	for _, e := range exchanges {
		_, address, _ := strings.Cut(e.URL, "://")
		what := cell{text: format.OneLine(e.Method+" "+address, 60)}
		if e.Prompt != "" {
			what.text = format.OneLine(e.Prompt, 30) + " → " + format.OneLine(e.Reply, 30)
		}
		if e.Error != "" {
			what = cell{format.OneLine(e.Error, 60), red}
		}
		input := "-"
		output := "-"
		if e.Tokens.Total() > 0 {
			input = fmt.Sprint(e.Tokens.Total() - e.Tokens.Output)
			output = fmt.Sprint(e.Tokens.Output)
		}
		rows = append(rows, []cell{
			{fmt.Sprint(e.ID), bold}, {e.Started.Local().Format("Jan 02 15:04:05"), dim},
			{text: format.OneLine(e.Agent, 30)}, exchangeStatus(e), {text: format.OneLine(cmp.Or(e.Model, "-"), 30)},
			{text: input}, {text: output}, {text: formatMilliseconds(e.DurationMS)}, what,
		})
	}
	printTable([]string{"ID", "TIME", "AGENT", "STATUS", "MODEL", "IN", "OUT", "TOOK", "WHAT"}, rows)
}

func exchangeStatus(e traffic.Summary) cell {
	status := cell{fmt.Sprint(e.Status), green}
	if e.Status == 0 {
		return cell{"failed", red}
	}
	if e.Cut {
		status = cell{status.text + " cut", yellow}
	}
	if e.Status >= 400 || e.Error != "" {
		status.colour = red
	}
	return status
}

func formatMilliseconds(milliseconds float64) string {
	if milliseconds < 1000 {
		return fmt.Sprintf("%.0fms", milliseconds)
	}
	return (time.Duration(milliseconds) * time.Millisecond).Round(100 * time.Millisecond).String()
}
