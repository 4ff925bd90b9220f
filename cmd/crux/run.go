package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/task/plan"
	"crux/internal/tmux"
	"crux/internal/ui/format"
	"crux/pkg/types"
	"crux/supervisor"
)

func (a *app) runCommand() *cobra.Command {
	var dryRun bool
	var timeout timeoutFlag
	command := &cobra.Command{
		Use: "run PLAN.yaml", Args: cobra.ExactArgs(1),
		Short: "Run a plan of tasks, and wait for the outcome",
		Long: "A plan is a file with `tasks: [{id, text, to, after}]`. crux starts the team if it is down,\n" +
			"and leaves it running. The tasks continue if you stop this command. Running the plan again\n" +
			"skips merged tasks, retries those that failed or were reverted, and waits for the rest.\n\n" +
			"If a task needs a person and standard input is not a terminal, the other tasks finish\n" +
			"and the exit status is 4.",
		Example: "  crux run plan.yaml --dry-run\n  crux run plan.yaml --timeout 2h",
		RunE: func(command *cobra.Command, args []string) error {
			cfg, err := a.appliedConfig()
			if err != nil {
				return err
			}
			ctx, cancel := timeout.context(command)
			defer cancel()
			known, _, err := a.readTasks(ctx)
			if err != nil {
				return timeout.describeTimeout(err, "the supervisor does not answer")
			}
			planned, err := a.loadPlan(ctx, a.resolvePath(args[0]), cfg, known)
			if err != nil {
				return err
			}
			if dryRun {
				return a.printOrder(plan.Order(planned, known))
			}
			client, err := a.submitPlan(ctx, cfg, planned)
			if err != nil {
				return timeout.describeTimeout(err, "the plan may or may not have started; it is safe to run it again")
			}
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
			err = a.followPlan(ctx, client, planned)
			advice := fmt.Sprintf("the plan continues: `crux run %s` follows it again, and `crux down` stops the team", types.ShellWord(args[0]))
			if errors.Is(err, context.Canceled) {
				return errors.New("interrupted; " + advice)
			}
			return timeout.describeTimeout(err, "%s", advice)
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only check the plan and print its order")
	command.Flags().Var(&timeout, "timeout", "stop waiting after this long; the plan continues")
	return command
}

// loadPlan reads and checks a plan file. It marks the reverted tasks in known.
func (a *app) loadPlan(ctx context.Context, path string, cfg *config.Config, known []types.Task) ([]types.PlannedTask, error) {
	entries, err := config.LoadPlan(path)
	if err != nil {
		return nil, err
	}
	if err := noteReverted(ctx, cfg, plan.Tasks(entries), known); err != nil {
		return nil, err
	}
	return plan.Check(path, entries, plan.Team(cfg.Agents, a.knownAgents()), known)
}

func (a *app) printOrder(order []plan.OrderedTask) error {
	if a.json {
		return printJSON(order)
	}
	var rows [][]cell
	for _, task := range order {
		step := strconv.Itoa(task.Step)
		if task.Step == 0 {
			step = "skip"
		}
		after := format.OneLine(strings.Join(task.After, ", "), 60)
		rows = append(rows, []cell{
			{text: step}, {task.ID, bold}, {text: task.To}, {text: cmp.Or(after, "-")},
			{text: cmp.Or(string(task.Status), "new")}, {text: format.OneLine(task.Text, 60)},
		})
	}
	printTable([]string{"STEP", "ID", "TO", "AFTER", "STATUS", "TEXT"}, rows)
	_, err := fmt.Println("The plan is valid. Nothing was started.")
	return err
}

// submitPlan sends the plan to the team, which it starts if necessary.
func (a *app) submitPlan(ctx context.Context, cfg *config.Config, planned []types.PlannedTask) (*api.Client, error) {
	client, err := a.client()
	if err != nil {
		return nil, err
	}
	team, err := api.Status.Do(ctx, client, api.StatusRequest{})
	if errors.Is(err, api.ErrNoSupervisor) && !isAgent(client) {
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
		printNote("%s %s", pendingChangeLabel, change)
	}
	for _, problem := range team.Problems {
		printNote("problem: %s", problem)
	}
	_, err = api.AddTasks.DoWithRetry(ctx, client, types.Plan{Tasks: planned, Key: rand.Text(), OmitResult: true})
	return client, err
}

// followPlan shows the plan's progress until it has an outcome, and prints that.
func (a *app) followPlan(ctx context.Context, client *api.Client, planned []types.PlannedTask) error {
	isAttended := !a.noInput && !isAgent(client) && isTerminal(os.Stdin)
	progress := planProgress{isLive: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", lastLines: map[string]string{}}
	tasks, err := client.Follow(ctx, func(tasks []types.Task) bool {
		result := plan.ResultOf(planned, tasks)
		progress.update(result)
		return result.IsFinal(isAttended)
	})
	progress.clear()
	result := plan.ResultOf(planned, tasks)
	if a.json {
		err = errors.Join(err, printJSON(result))
	} else if len(result.Tasks) > 0 {
		printPlanResult(result)
	}
	switch {
	case err != nil:
		return err
	case result.Outcome == plan.NeedsPerson:
		return needsPersonError("a person is needed; the team is still running, and the plan continues once they act")
	case result.Outcome == plan.Failed:
		return errors.New("the plan did not succeed; `crux task show ID` says why, and running the plan again retries what failed")
	}
	return nil
}

// planProgress writes a line to standard error for each change of a task. On a terminal, it keeps a
// count of the tasks below those lines.
type planProgress struct {
	isLive bool
	// lastLines has the line that was last printed for each task id.
	lastLines map[string]string
}

func (p planProgress) update(result plan.Result) {
	p.clear()
	var changes strings.Builder
	for _, task := range result.Tasks {
		line := task.ID + " " + format.TaskStatus(task)
		if task.Agent != "" && !task.Status.HasEnded() {
			line += " (" + task.Agent + ")"
		}
		if result.Needs[task.ID] != "" {
			line += ", needs a person: " + describeWaitOnOneLine(task.WaitsFor, 600)
		} else if task.Detail != "" && (task.IsSettled() || task.Status == types.TaskPassed) {
			line += ": " + format.OneLine(task.Detail, 200)
		}
		if line != p.lastLines[task.ID] {
			p.lastLines[task.ID] = line
			changes.WriteString(types.StripControls(line) + "\n")
		}
	}
	fmt.Fprint(os.Stderr, changes.String())
	if p.isLive {
		fmt.Fprint(os.Stderr, format.OneLine(countByStatus(result.Tasks), 70), " …")
	}
}

func (p planProgress) clear() {
	if p.isLive {
		fmt.Fprint(os.Stderr, clearLine)
	}
}

func describeWaitOnOneLine(w *types.WaitsFor, width int) string {
	return strings.ReplaceAll(describeWait(w, width), "\n", " ")
}

// countByStatus returns a text such as "3 tasks: 2 merged, 1 working".
func countByStatus(tasks []types.Task) string {
	var statuses []string
	counts := map[string]int{}
	for _, task := range tasks {
		status := format.TaskStatus(task)
		counts[status]++
		if counts[status] == 1 {
			statuses = append(statuses, status)
		}
	}
	for i, status := range statuses {
		statuses[i] = fmt.Sprint(counts[status], " ", status)
	}
	return format.Count(len(tasks), "task") + ": " + strings.Join(statuses, ", ")
}

func printPlanResult(result plan.Result) {
	var rows [][]cell
	for _, task := range result.Tasks {
		detail := withCommand(format.OneLine(task.Detail, 200), task.NextCommand())
		if task.WaitsFor.NeedsPerson() {
			detail = describeWaitOnOneLine(task.WaitsFor, 200)
		} else if task.Status == types.TaskMerged {
			detail = fmt.Sprintf("%.10s on %s", task.Commit, task.Base)
		}
		rows = append(rows, []cell{{task.ID, bold}, {format.TaskStatus(task), taskColour(task)}, {text: task.Agent}, {text: detail}})
	}
	printTable([]string{"ID", "STATUS", "AGENT", "DETAIL"}, rows)
	printLeftOut(printLine, result.Tasks...)
	fmt.Println(countByStatus(result.Tasks) + ".")
}
