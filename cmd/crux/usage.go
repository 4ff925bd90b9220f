package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

// maxThreadsShown is how many threads the table lists; --json has them all.
const maxThreadsShown = 10

func (a *app) usageCommand() *cobra.Command {
	var period timeoutFlag
	command := &cobra.Command{
		Use: "usage", Args: cobra.NoArgs,
		Short:   "Show tokens by agent, role and thread, and their cost",
		Long:    "Counts come from the agents' own records, and costs from `prices` in the team file.",
		Example: "  crux usage\n  crux usage --since 8h --json",
		RunE: func(command *cobra.Command, _ []string) error {
			usage, err := call(command.Context(), a, api.QueryUsage, api.UsageRequest{Since: period.ago()})
			if err != nil {
				return err
			}
			if a.json || usage.Total.Sum == 0 {
				return a.printResult(usage, "No tokens have been used.")
			}
			printUsage(usage)
			return nil
		},
	}
	command.Flags().Var(&period, "since", "count only this long back")
	return command
}

func printUsage(usage api.Usage) {
	var rows [][]cell
	add := func(kind string, spendings ...api.Spending) {
		for _, s := range spendings {
			row := []cell{{kind, dim}, {cmp.Or(s.Name, "typed in a pane"), bold}}
			for _, n := range []int64{s.Input, s.Output, s.CacheRead, s.CacheWrite, s.Sum} {
				row = append(row, cell{text: fmt.Sprint(n)})
			}
			cost := "-"
			if s.Cost != nil {
				cost = fmt.Sprintf("%.4f", *s.Cost)
			}
			rows = append(rows, append(row, cell{text: cost}))
		}
	}
	slices.SortStableFunc(usage.Threads, func(a, b api.Spending) int { return cmp.Compare(b.Sum, a.Sum) })
	add("agent", usage.Agents...)
	add("role", usage.Roles...)
	add("thread", usage.Threads[:min(len(usage.Threads), maxThreadsShown)]...)
	add("team", usage.Total)
	printTable([]string{"BY", "NAME", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "TOKENS", "COST"}, rows)
	if more := len(usage.Threads) - maxThreadsShown; more > 0 {
		fmt.Println("--json also lists", types.Count(more, "smaller thread")+".")
	}
	printUnpriced(usage.Unpriced)
}

func printUnpriced(models []string) {
	if len(models) > 0 {
		printLine("No cost is counted for %s; add `prices` to the team file.", strings.Join(models, ", "))
	}
}
