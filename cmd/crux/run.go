package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/task/plan"
	"crux/internal/task/upstream"
	"crux/internal/tmux"
	"crux/internal/ui/format"
	"crux/pkg/types"
	"crux/supervisor"
)

// runFlags are the flags of `crux run`.
type runFlags struct {
	isDryRun, isAgain  bool
	issues, to         string
	until              untilFlag
	timeout, denyAfter timeoutFlag
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use: "run PLAN.yaml | TODO.md | --issues LABEL", Args: cobra.MaximumNArgs(1),
		Short: "Run a plan, a checklist or issues, and wait for the outcome",
		Long: "A plan is a file with `tasks: [{id, text, to, after}]`. Of a Markdown checklist, each open item\n" +
			"is a task, and with --issues each open issue that has the label. crux starts the team if it is down,\n" +
			"and leaves it running. The tasks continue if you stop this command, with its --until and\n" +
			"--deny-after. Running the plan again replaces those, skips merged tasks, retries those\n" +
			"that failed or were reverted, and waits for the rest. Of a checklist or issues, it also adds\n" +
			"what is new, and leaves out what was cancelled or reverted.\n\n" +
			"If tasks are left at the time of --until, the exit status is 3. If a task needs a person\n" +
			"and standard input is not a terminal, the other tasks finish and the exit status is 4.",
		Example: "  crux run plan.yaml --dry-run\n  crux run plan.yaml --until 07:00 --deny-after 2m\n  crux run plan.yaml --again\n" +
			"  crux run TODO.md\n  crux run --issues ready --to dev",
		RunE: func(command *cobra.Command, args []string) error {
			file := strings.Join(args, "")
			if (file == "") == (flags.issues == "") {
				return types.Invalidf("give either a file, as in `crux run TODO.md`, or a label, as in `crux run --issues ready`")
			}
			return a.runPlan(command, file, flags)
		},
	}
	command.Flags().StringVar(&flags.issues, "issues", "", "run the forge's open issues that have this `LABEL`")
	command.Flags().StringVar(&flags.to, "to", "", "the `ROLE` or the agent for the tasks that name none")
	completeFlag(command, "to", a.worktreeAddresses)
	command.Flags().BoolVar(&flags.isDryRun, "dry-run", false, "only check the plan and print its order")
	command.Flags().Var(&flags.until, "until", "start no new turn after this: a time such as 07:00, a date with a time, or a duration")
	command.Flags().Var(&flags.denyAfter, "deny-after", "deny each request in this run that nobody answers for this long")
	command.Flags().BoolVar(&flags.isAgain, "again", false, "if the plan has finished, do all of it anew")
	command.Flags().Var(&flags.timeout, "timeout", "stop waiting after this long; the plan continues")
	return command
}

// untilFlag is the flag --until.
type untilFlag struct {
	text string
	time time.Time
}

func (u *untilFlag) Type() string { return "time" }

func (u *untilFlag) String() string { return u.text }

func (u *untilFlag) Set(text string) (err error) {
	u.text = text
	u.time, err = plan.ParseUntil(text, time.Now())
	return err
}

// options returns the options of a run. file is as the user has typed it, or "".
func (f runFlags) options(file string) types.RunOptions {
	return types.RunOptions{File: file, Issues: f.issues, To: f.to, Until: f.until.time, DenyAfter: time.Duration(f.denyAfter)}
}

// resumeCommand returns the command that follows a plan again, and leaves its options as they are.
func (f runFlags) resumeCommand(file string) string {
	command := f.options(file).Command()
	if !f.until.time.IsZero() && time.Now().Before(f.until.time) {
		command += " --until " + f.until.time.Format(time.RFC3339)
	}
	if f.denyAfter > 0 {
		command += " --deny-after " + f.denyAfter.String()
	}
	return command
}

func (a *app) runPlan(command *cobra.Command, file string, flags runFlags) error {
	cfg, err := a.appliedConfig()
	if err != nil {
		return err
	}
	ctx, cancel := flags.timeout.context(command)
	defer cancel()
	known, _, err := a.readTasks(ctx)
	if err != nil {
		return flags.timeout.describeTimeout(err, "the supervisor does not answer")
	}
	options := flags.options(file)
	planned, again, err := a.loadTasks(ctx, options, cfg, known, flags.isAgain)
	if err != nil {
		return flags.timeout.describeTimeout(err, "nothing was started")
	}
	if len(planned) == 0 {
		return a.printNothingToDo(options, flags.isDryRun)
	}
	if file != "" {
		if options.File, err = filepath.Abs(a.resolvePath(file)); err != nil {
			return err
		}
	}
	if !options.Until.IsZero() {
		printNote("no new turn starts after %s", options.Until.Format("Mon 2 Jan 15:04:05 MST"))
	}
	a.noteBeforeWork(ctx, upstream.Now, planned...)
	if flags.isDryRun {
		return a.printOrder(again.Order(planned, known))
	}
	request := types.Plan{Tasks: planned, Key: rand.Text(), OmitResult: true, Run: &options, IsAgain: flags.isAgain}
	client, err := a.submitPlan(ctx, cfg, request)
	if err != nil {
		return flags.timeout.describeTimeout(err, "the plan may or may not have started; it is safe to run it again")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	result, err := a.followPlan(ctx, client, request)
	if err == nil {
		return outcomeError(result, flags.resumeCommand(file))
	}
	advice := fmt.Sprintf("the plan continues: `%s` follows it again, and `crux down` stops the team", flags.resumeCommand(file))
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; " + advice)
	}
	return flags.timeout.describeTimeout(err, "%s", advice)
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
		status := cmp.Or(string(task.Status), "new")
		if task.IsAgain {
			status += ", anew"
		}
		after := format.OneLine(strings.Join(task.After, ", "), 60)
		text := cmp.Or(task.Title, task.Text)
		if task.Place != nil && len(task.Place.Under) > 0 {
			text = format.OneLine(task.Place.Under[len(task.Place.Under)-1], 20) + ": " + text
		}
		rows = append(rows, []cell{
			{text: step}, {task.ID, bold}, {text: task.To}, {text: cmp.Or(after, "-")},
			{text: status}, {text: format.OneLine(text, 60)},
		})
	}
	printTable([]string{"STEP", "ID", "TO", "AFTER", "STATUS", "TEXT"}, rows)
	_, err := fmt.Println("The plan is valid. Nothing was started.")
	return err
}

// startTeamIfDown returns a client for the team, which it starts if necessary.
func (a *app) startTeamIfDown(ctx context.Context, cfg *config.Config, usesForge bool) (*api.Client, error) {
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
		team, err = supervisor.Ensure(ctx, api.NewClient(project.Project(cfg.Root)), supervisor.Options{Config: cfg.Path, UsesForge: usesForge})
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
	return client, nil
}

// submitPlan sends the plan to the team, which it starts if necessary.
func (a *app) submitPlan(ctx context.Context, cfg *config.Config, request types.Plan) (*api.Client, error) {
	usesForge := request.Run.Issues != ""
	client, err := a.startTeamIfDown(ctx, cfg, usesForge)
	if err == nil && usesForge && !isAgent(client) { // the team may have been running
		_, err = api.UseForge.DoWithRetry(ctx, client, api.None{})
	}
	if err != nil {
		return nil, err
	}
	submit := api.AddTasks
	switch {
	case request.IsAgain || !request.Run.Until.IsZero() || request.Run.DenyAfter > 0:
		submit = api.StartRun
	case isAgent(client): // the tasks join the run that the agent works for
		request.Run = nil
	}
	_, err = submit.DoWithRetry(ctx, client, request)
	return client, err
}

// followPlan shows the plan's progress until it has an outcome, and prints that.
func (a *app) followPlan(ctx context.Context, client *api.Client, request types.Plan) (plan.Result, error) {
	isAttended := !a.noInput && !isAgent(client) && isTerminal(os.Stdin)
	result, err := awaitOutcome(ctx, client, request, isAttended)
	if a.json {
		err = errors.Join(err, printJSON(result))
	} else if len(result.Tasks) > 0 {
		printPlanResult(result)
	}
	if err != nil || !request.IsAgain {
		return result, err
	}
	var ids []string
	for _, task := range result.Tasks {
		ids = append(ids, task.ID)
	}
	_, err = api.EndRun.DoWithRetry(ctx, client, ids)
	return result, err
}

// outcomeError returns the error for a plan's final outcome, or nil. resume is the command that continues the plan.
func outcomeError(result plan.Result, resume string) error {
	switch result.Outcome {
	case plan.Deadline:
		left := slices.DeleteFunc(result.All(), types.Task.IsSettled)
		return timeoutError(fmt.Sprintf("the time of --until has passed, with %s left; `%s` goes on", types.Count(len(left), "task"), resume))
	case plan.NeedsPerson:
		return needsPersonError("a person is needed; the team is still running, and the plan continues once they act")
	case plan.Failed:
		return errors.New("the plan did not succeed; `crux task show ID` says why, and running the plan again retries what failed")
	}
	return nil
}

func printPlanResult(result plan.Result) {
	var rows [][]cell
	tasks := result.All()
	for _, task := range tasks {
		detail := withCommand(format.OneLine(task.Detail, 200), task.NextCommand())
		switch {
		case task.Status == types.TaskProposed && !task.NeedsPerson:
			detail = ""
		case task.WaitsForRun():
			detail = task.WaitsFor.Text
		case task.WaitsFor.NeedsPerson():
			detail = describeWaitOnOneLine(task.WaitsFor, 200)
		case task.Status == types.TaskMerged && task.Commit != "":
			detail = fmt.Sprintf("%.10s on %s", task.Commit, task.Base)
		}
		detail = withOutcome(task, detail)
		rows = append(rows, []cell{{task.ID, bold}, {format.TaskStatus(task), taskColour(task)}, {text: task.Agent}, {text: detail}})
	}
	printTable([]string{"ID", "STATUS", "AGENT", "DETAIL"}, rows)
	printLeftOut(printLine, tasks...)
	fmt.Println(countByStatus(tasks) + ".")
}
