package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/tmux"
	"crux/internal/ui/format"
	"crux/pkg/types"
	"crux/supervisor"
)

func (a *app) runCommand() *cobra.Command {
	var dry bool
	var timeout timeoutFlag
	command := &cobra.Command{
		Use: "run PLAN.yaml", Args: cobra.ExactArgs(1),
		Short: "Carry out a plan of tasks, and exit with the outcome",
		Long: "The plan holds `tasks: [{id, text, to, after}]`. crux starts the team if need be, and leaves\n" +
			"it running. The plan outlives this command: a rerun skips what is merged, tries again\n" +
			"what failed or was reverted, and follows the rest. If a task waits for a person and\n" +
			"standard input is no terminal, the others finish and the exit status is 4.",
		Example: "  crux run plan.yaml --dry-run\n  crux run plan.yaml --timeout 2h",
		RunE: func(command *cobra.Command, args []string) error {
			cfg, err := a.appliedConfig()
			if err != nil {
				return err
			}
			path := args[0]
			if !filepath.IsAbs(path) {
				path = filepath.Join(a.dir, path)
			}
			ctx, cancel := timeout.context(command)
			defer cancel()
			known, _, err := a.readTasks(ctx)
			if err != nil {
				return timeout.describeTimeout(err, "the supervisor does not answer")
			}
			planned, err := a.loadPlan(ctx, path, cfg, known)
			if err != nil {
				return err
			}
			if dry {
				return a.printOrder(planned, known)
			}
			client, err := a.submitPlan(ctx, cfg, planned)
			if err != nil {
				return timeout.describeTimeout(err, "the plan may or may not have started; it is safe to run it again")
			}
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
			err = a.followPlan(ctx, client, planned)
			goesOn := fmt.Sprintf("the plan goes on: `crux run %s` follows it again, and `crux down` stops the team", types.ShellWord(args[0]))
			if errors.Is(err, context.Canceled) {
				return errors.New("interrupted; " + goesOn)
			}
			return timeout.describeTimeout(err, "%s", goesOn)
		},
	}
	command.Flags().BoolVar(&dry, "dry-run", false, "check the plan and print its order, and start nothing")
	command.Flags().Var(&timeout, "timeout", "stop waiting after this long; the plan goes on")
	return command
}

// submitPlan hands the plan to the team, which it starts if none is running.
func (a *app) submitPlan(ctx context.Context, cfg *config.Config, planned []types.PlannedTask) (*api.Client, error) {
	client, err := a.client()
	if err != nil {
		return nil, err
	}
	team, err := api.Status.Do(ctx, client, api.StatusRequest{})
	if errors.Is(err, api.ErrNoSupervisor) && client.Token == "" {
		if _, err := tmux.Version(); err != nil {
			return nil, err
		}
		printNote("starting the team")
		team, err = supervisor.Ensure(ctx, api.NewClient(project.Project(cfg.Root)), supervisor.Options{Config: cfg.Path})
		if err != nil {
			return nil, err
		}
	}
	for _, change := range team.Pending {
		printNote("team file changed, run `crux reload` to apply: %s", change)
	}
	for _, problem := range team.Problems {
		printNote("problem: %s", problem)
	}
	_, err = api.AddTasks.Persist(ctx, client, types.Plan{Tasks: planned, Key: rand.Text()})
	return client, err
}

// planOutcome is what `crux run --json` prints.
type planOutcome struct {
	// Outcome is "done", "failed", "needs_person" or, if the wait was cut short, "running".
	Outcome string       `json:"outcome"`
	Tasks   []types.Task `json:"tasks"`
	// Needs says, by id, what a person is needed for.
	Needs map[string]string `json:"needs"`
}

func outcomeOf(planned []types.PlannedTask, tasks []types.Task) planOutcome {
	result := planOutcome{Outcome: "done", Tasks: make([]types.Task, 0, len(planned)), Needs: map[string]string{}}
	moving := false
	lost := false
	byID := types.TasksByID(tasks)
	for _, p := range planned {
		var task types.Task
		if found := byID[p.ID]; found != nil {
			task = *found
			result.Tasks = append(result.Tasks, task)
		}
		switch {
		case task.IsSettled():
			lost = lost || task.NeedsRetry()
		case task.WaitsFor.NeedsPerson():
			result.Needs[p.ID] = task.WaitsFor.String()
		default:
			moving = true
		}
	}
	switch {
	case moving:
		result.Outcome = "running"
	case len(result.Needs) > 0:
		result.Outcome = "needs_person"
	case lost:
		result.Outcome = "failed"
	}
	return result
}

func (a *app) followPlan(ctx context.Context, client *api.Client, planned []types.PlannedTask) error {
	attended := !a.noInput && client.Token == "" && isTerminal(os.Stdin)
	shown := progress{live: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", told: map[string]string{}}
	tasks, err := client.Follow(ctx, func(tasks []types.Task) bool {
		result := outcomeOf(planned, tasks)
		shown.update(result)
		return result.Outcome != "running" && (result.Outcome != "needs_person" || !attended)
	})
	shown.clear()
	result := outcomeOf(planned, tasks)
	if a.json {
		err = errors.Join(err, printJSON(result))
	} else if len(result.Tasks) > 0 {
		printOutcome(result)
	}
	switch {
	case err != nil:
		return err
	case result.Outcome == "needs_person":
		return needsPersonError("a person is needed; the team is still running, and the plan goes on once they act")
	case result.Outcome == "failed":
		return errors.New("the plan did not succeed; `crux task show ID` tells why, and a rerun tries what failed again")
	}
	return nil
}

// progress writes a line to standard error for each change and, on a terminal, keeps
// a tally under them.
type progress struct {
	live bool
	told map[string]string
}

func (p progress) update(result planOutcome) {
	p.clear()
	for _, task := range result.Tasks {
		line := task.ID + " " + format.TaskStatus(task)
		if task.Agent != "" && !task.Status.Ended() {
			line += " (" + task.Agent + ")"
		}
		if result.Needs[task.ID] != "" {
			line += ", needs a person: " + describeWait(task.WaitsFor, 600)
		} else if task.Detail != "" && (task.IsSettled() || task.Status == types.TaskPassed) {
			line += ": " + format.OneLine(task.Detail, 200)
		}
		if line != p.told[task.ID] {
			p.told[task.ID] = line
			fmt.Fprintln(os.Stderr, types.Printable(line))
		}
	}
	if p.live {
		fmt.Fprint(os.Stderr, format.OneLine(countByStatus(result.Tasks), 70), " …")
	}
}

func (p progress) clear() {
	if p.live {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// countByStatus counts tasks by status, as in "3 tasks: 2 merged, 1 working".
func countByStatus(tasks []types.Task) string {
	var order []string
	counts := map[string]int{}
	for _, task := range tasks {
		status := format.TaskStatus(task)
		counts[status]++
		if counts[status] == 1 {
			order = append(order, status)
		}
	}
	for i, status := range order {
		order[i] = fmt.Sprint(counts[status], " ", status)
	}
	return format.Count(len(tasks), "task") + ": " + strings.Join(order, ", ")
}

func printOutcome(result planOutcome) {
	var rows [][]cell
	for _, task := range result.Tasks {
		detail := withCommand(format.OneLine(task.Detail, 200), task.NextCommand())
		if task.WaitsFor.NeedsPerson() {
			detail = describeWait(task.WaitsFor, 200)
		} else if task.Status == types.TaskMerged {
			detail = fmt.Sprintf("%.10s on %s", task.Commit, task.Base)
		}
		rows = append(rows, []cell{{task.ID, bold}, {format.TaskStatus(task), taskColour(task)}, {text: task.Agent}, {text: detail}})
	}
	printTable([]string{"ID", "STATUS", "AGENT", "DETAIL"}, rows)
	printLeftOut(printLine, result.Tasks...)
	fmt.Println(countByStatus(result.Tasks) + ".")
}
