package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/task"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) taskLogCommand() *cobra.Command {
	var gates bool
	var run int
	command := &cobra.Command{
		Use: "log ID", Args: cobra.ExactArgs(1), ValidArgsFunction: completeFirstArg(a.taskIDs),
		Short: "Print a task's history, or the logs of its gates",
		Long: "The history has the task's statuses, its messages, crux's remedies, and each run of a gate,\n" +
			"the setup command or a commit hook, oldest first. The team need not be running.",
		Example: "  crux task log t1\n  crux task log t1 --gates\n  crux task log t1 --run 2",
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("run") && run < 1 {
				return types.Invalidf("--run takes a run's number, from 1; `crux task log %s` lists them", types.ShellWord(args[0]))
			}
			if gates || run > 0 {
				return a.printGateLogs(command.Context(), args[0], run)
			}
			history, err := a.readHistory(command.Context(), args[0])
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
	command.Flags().BoolVar(&gates, "gates", false, "print the whole log of each run")
	command.Flags().IntVar(&run, "run", 0, "print the whole log of only the run with this `NUMBER`")
	return command
}

func (a *app) readHistory(ctx context.Context, id string) (api.TaskHistory, error) {
	return callOrRead(ctx, a, api.TaskLog, api.TaskRequest{ID: id}, func(p project.Project) (api.TaskHistory, error) {
		return task.ReadStoredHistory(p, id)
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

// historyLine is one entry in the history of a task.
type historyLine struct {
	time               time.Time
	kind, colour, text string
}

func historyLines(history api.TaskHistory) []historyLine {
	const width = 160
	task := history.Task
	added := "by " + task.From + " for " + task.To + ": " + format.OneLine(task.Text, width)
	lines := []historyLine{{task.Created, "added", bold, added}}
	for _, event := range history.Events {
		line := historyLine{event.Time, string(event.Status), bold, format.OneLine(event.Detail, width)}
		if event.Kind == types.EventRemedy {
			line.kind = event.Kind
			line.colour = yellow
		}
		lines = append(lines, line)
	}
	for _, m := range history.Messages {
		agent := cmp.Or(m.Agent, m.To)
		lines = append(lines, historyLine{m.Created, "message", dim, m.ID + " to " + agent + ": " + format.OneLine(m.Text, width)})
		if !m.Status.IsOpen() {
			text := fmt.Sprintf("%s from %s, %s: %s", m.ID, agent, m.Status, format.OneLine(cmp.Or(m.Error, m.Reply), width))
			lines = append(lines, historyLine{m.Updated, "reply", dim, strings.TrimSuffix(text, ": ")})
		}
	}
	for _, run := range history.Gates {
		text := format.OneLine(run.Name, width) + " " + run.Result()
		lines = append(lines, historyLine{run.Started, fmt.Sprint("run ", run.Number), runColour(run), text})
	}
	slices.SortStableFunc(lines, func(a, b historyLine) int { return a.time.Compare(b.time) })
	return lines
}

func printHistory(history api.TaskHistory) {
	for _, line := range historyLines(history) {
		timestamp := colorize(dim, line.time.Local().Format(time.DateTime))
		text := timestamp + "  " + pad(line.colour, line.kind, 13) + types.StripControls(line.text)
		fmt.Println(strings.TrimRight(text, " "))
	}
	task := history.Task
	first, _, _ := strings.Cut(describeTask(task), "\n")
	printLine("\n%s", strings.TrimSuffix(first, ":"))
	if len(history.Gates) > 0 {
		printLine("`crux task log %s --gates` prints the logs of the runs.", types.ShellWord(task.ID))
	}
	if len(history.Messages) > 0 {
		printLine("`crux messages --thread %s` lists the messages.", task.Thread)
	}
}
