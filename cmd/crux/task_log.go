package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/task"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) taskLogCommand() *cobra.Command {
	var gates, all bool
	var run int
	command := &cobra.Command{
		Use: "log ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Print a task's whole story, or the logs of its gates",
		Long: "The story has the task's statuses, turns, tool calls, changed files, gate runs, reviews and remedies,\n" +
			"oldest first, and then its risks and its cost. The team need not be running.",
		Example: "  crux task log t1\n  crux task log t1 --all\n  crux task log t1 --gates\n  crux task log t1 --run 2",
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("run") && run < 1 {
				return types.Invalidf("--run takes a run's number, from 1; `crux task log %s` lists them", types.ShellWord(args[0]))
			}
			if gates || run > 0 {
				return a.printGateLogs(command.Context(), args[0], run)
			}
			history, err := a.readHistory(command.Context(), api.HistoryRequest{ID: args[0], IsBrief: !all && !a.json})
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(history)
			}
			printHistory(history)
			return nil
		},
	}
	command.Flags().BoolVar(&all, "all", false, "fold no long run of tool calls, and no long text")
	command.Flags().BoolVar(&gates, "gates", false, "print the whole log of each run")
	command.Flags().IntVar(&run, "run", 0, "print the whole log of only the run with this `NUMBER`")
	return command
}

func (a *app) readHistory(ctx context.Context, request api.HistoryRequest) (api.TaskHistory, error) {
	return callOrRead(ctx, a, api.TaskLog, request, func(p project.Project) (api.TaskHistory, error) {
		return task.ReadStoredHistory(p, request, a.appliedPrices())
	})
}

func (a *app) readGateLogs(ctx context.Context, id string, number int) ([]types.GateRun, error) {
	request := api.GateLogsRequest{ID: id, Run: number}
	runs, err := callOrRead(ctx, a, api.GateLogs, request, func(p project.Project) (api.GateRuns, error) {
		return task.ReadStoredGateLogs(p, id, number)
	})
	return runs.Gates, err
}

// printGateLogs prints the log of one run, or of all runs if number is 0.
func (a *app) printGateLogs(ctx context.Context, id string, number int) error {
	runs, err := a.readGateLogs(ctx, id, number)
	if err != nil {
		return err
	}
	for i, run := range runs {
		if run.Output == nil {
			whole, err := a.readGateLogs(ctx, id, run.Number)
			if err != nil {
				return err
			}
			runs[i] = whole[0]
		}
	}
	if a.json {
		return printJSON(api.GateRuns{ID: id, Gates: runs})
	}
	if len(runs) == 0 {
		printNote("%s has no logs: no gate has run for it, or they are older than keep.events", id)
	}
	for _, run := range runs {
		heading, rest, _ := strings.Cut(types.StripControls(run.Text()), "\n")
		fmt.Print(colorize(runColour(run), heading), "\n", rest)
	}
	return nil
}

func runColour(run types.GateRun) string {
	switch run.Outcome {
	case types.GatePassed:
		return green
	case types.GateFailed:
		return red
	}
	return yellow
}

var toneColours = map[types.Tone]string{
	types.TonePlain: bold, types.ToneMuted: dim, types.ToneOK: green, types.ToneWarn: yellow, types.ToneBad: red,
}

func printHistory(history api.TaskHistory) {
	fmt.Print(format.Story(history.Story, func(tone types.Tone, text string) string { return colorize(toneColours[tone], text) }))
	task := history.Task
	id := types.ShellWord(task.ID)
	first, _, _ := strings.Cut(describeTask(task), "\n")
	printLine("\n%s", strings.TrimSuffix(first, ":"))
	if format.IsFolded(history.Story) {
		printLine("`crux task log %s --all` leaves nothing out.", id)
	}
	if slices.ContainsFunc(history.Story, func(entry types.StoryEntry) bool { return entry.Kind == types.StoryGate }) {
		printLine("`crux task log %s --gates` prints the logs of the runs.", id)
	}
	if task.Thread != "" {
		printLine("`crux messages --thread %s` lists the messages.", task.Thread)
	}
}
