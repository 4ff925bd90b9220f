package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/task"
	"crux/internal/task/plan"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

// taskWait says whether and how a command waits for its task.
type taskWait struct {
	isEnabled bool
	timeout   timeoutFlag
	// isForMerge ends the wait as soon as the task needs a person, who has just asked for the merge.
	isForMerge bool
}

func (w *taskWait) addFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&w.isEnabled, "wait", "w", false, "wait until it is merged or proposed, or has passed under merge: manual")
	command.Flags().Var(&w.timeout, "timeout", "stop waiting after this long; the task continues")
}

// taskChange adds or changes a task, and returns it.
type taskChange func(context.Context, *api.Client) (types.Task, error)

func taskCall(c api.Call[api.TaskRequest, types.Task], request api.TaskRequest) taskChange {
	return func(ctx context.Context, client *api.Client) (types.Task, error) { return c.Do(ctx, client, request) }
}

// changeTask makes a change, waits if the flags ask for that, and prints the task's state with printf.
func (a *app) changeTask(command *cobra.Command, wait taskWait, change taskChange, printf func(string, ...any)) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	wait.timeout.limitForAgent(client)
	ctx, cancel := wait.timeout.context(command)
	defer cancel()
	task, err := change(ctx, client)
	if err != nil {
		return wait.timeout.describeTimeout(err, "`crux task list` shows whether it took effect")
	}
	if wait.isEnabled {
		task, err = a.awaitTask(ctx, client, task, wait)
	}
	if a.json {
		return errors.Join(err, printJSON(task))
	}
	if err == nil && (wait.isEnabled || command.Name() != "add") {
		printf("%s", describeTask(task))
	}
	if wait.isEnabled {
		printLeftOut(printf, task)
	}
	return err
}

// awaitTask returns the latest state of a task, and an error unless the task has succeeded.
func (a *app) awaitTask(ctx context.Context, client *api.Client, task types.Task, wait taskWait) (types.Task, error) {
	defer client.MarkWaiting()()
	lastNote := ""
	_, err := client.Follow(ctx, func(tasks []types.Task) bool {
		if latest := types.TasksByID(tasks)[task.ID]; latest != nil {
			task = *latest
		}
		if task.IsSettled() || !task.WaitsFor.NeedsPerson() {
			lastNote = ""
			return task.IsSettled()
		}
		// An agent cannot act for the person, so it stops waiting and can tell them.
		if a.noInput || wait.isForMerge || isAgent(client) {
			return true
		}
		if need := needsPersonLine(task); need != lastNote {
			printNote("%s", need)
			lastNote = need
		}
		return false
	})
	switch {
	case err != nil:
		return task, wait.timeout.describeTimeout(err, "%s continues, and `crux task show %[1]s` shows its progress", task.ID)
	case task.NeedsRetry():
		return task, errors.New(describeTask(task))
	case wait.isForMerge && task.Status == types.TaskPassed: // its check has found a risk that the person did not know of
	case task.HasSucceeded():
		return task, nil
	}
	return task, needsPersonError(needsPersonLine(task))
}

func needsPersonLine(task types.Task) string {
	return task.ID + " needs a person: " + describeWait(task.WaitsFor, 2000)
}

// readTasks asks the supervisor or, with the team down, reads the store.
func (a *app) readTasks(ctx context.Context) (tasks []types.Task, isRunning bool, err error) {
	client, err := a.client()
	if err != nil {
		return nil, false, err
	}
	tasks = []types.Task{}
	if list, err := api.Tasks.Do(ctx, client, api.TasksRequest{}); !errors.Is(err, api.ErrNoSupervisor) {
		return append(tasks, list.Tasks...), true, err
	}
	stored, err := task.ReadStored(client.Project)
	for _, t := range stored {
		tasks = append(tasks, t.Task)
	}
	return tasks, false, err
}

// noteIfTeamIsDown says that open tasks will not move while the team is down.
func noteIfTeamIsDown(isRunning bool, tasks ...types.Task) {
	if !isRunning && slices.ContainsFunc(tasks, func(task types.Task) bool { return !task.Status.HasEnded() }) {
		printNote("the team is not running; open tasks continue after `crux up`")
	}
}

func taskColour(task types.Task) string {
	switch {
	case task.Status == types.TaskProposed && task.NeedsPerson:
		return magenta
	case task.HasSucceeded():
		return green
	case task.NeedsRetry():
		return red
	case task.NeedsPerson || task.Status == types.TaskNeedsInput:
		return magenta
	case task.Status == types.TaskWaiting:
		return dim
	}
	return yellow
}

// describeTask returns a sentence with a task's status and detail.
func describeTask(task types.Task) string {
	phrase := "is " + format.TaskStatus(task)
	switch task.Status {
	case types.TaskFailed, types.TaskPassed:
		phrase = "has " + string(task.Status)
	case types.TaskNeedsInput:
		phrase = "needs input"
	}
	switch {
	case task.Status == types.TaskMerged && task.Commit == "":
		return fmt.Sprintf("%s is done: %s.", task.ID, task.Detail)
	case task.Status == types.TaskMerged:
		return fmt.Sprintf("%s is merged into %s as %.10s.", task.ID, task.Base, task.Commit)
	case task.Status == types.TaskProposed && !task.NeedsPerson:
		return fmt.Sprintf("%s is proposed: %s", task.ID, task.PR)
	case task.Detail == "":
		return fmt.Sprintf("%s %s.", task.ID, phrase)
	}
	return fmt.Sprintf("%s %s: %s", task.ID, phrase, strings.TrimSpace(task.Detail))
}

// describeWait says why a task waits, cut to a width, and what a person can do. The advice may be on a second line.
func describeWait(w *types.WaitsFor, width int) string {
	short := *w
	short.Text = format.OneLine(w.Text, width)
	if w.Advice == "" {
		return withCommand(short.Text, w.Command)
	}
	return short.String()
}

func withCommand(text, command string) string {
	if command == "" {
		return text
	}
	return strings.TrimSpace(text + " (`" + command + "`)")
}

// describeLeftOut lists on one line the files that were left out of a task's commit. It may return "".
func describeLeftOut(task types.Task) string { return types.ListLeftOut(task.LeftOut, 10, ", ") }

// printLeftOut names the files that were left out, so that "merged" is not taken to mean all of an agent's work.
func printLeftOut(printf func(string, ...any), tasks ...types.Task) {
	for _, task := range tasks {
		if len(task.LeftOut) > 0 {
			printf("Left out of %s: %s", task.ID, describeLeftOut(task))
		}
	}
}

// markReverted marks the tasks in known that the plan names and whose merged work is gone, and returns them.
// It refuses a task that has no base to start from.
func markReverted(ctx context.Context, cfg *config.Config, planned []types.PlannedTask, known []types.Task) ([]plan.Reverted, error) {
	if os.Getenv(project.TokenVariable) != "" { // an agent may be on a node, with no repository
		return nil, nil
	}
	locations, err := plan.LocateMerged(ctx, cfg, planned, known)
	if err != nil {
		return nil, err
	}
	return plan.MarkReverted(planned, known, locations), plan.CheckBases(ctx, cfg, planned, known)
}

// noteReverted is markReverted, and says what happens to each task.
func noteReverted(ctx context.Context, cfg *config.Config, planned []types.PlannedTask, known []types.Task) error {
	all, err := markReverted(ctx, cfg, planned, known)
	for _, reverted := range all {
		fact := fmt.Sprintf("%s was merged, but its work is no longer in %s", reverted.ID, reverted.Base)
		if reverted.IsPlanned {
			printNote("%s, so it will be done again", fact)
		} else {
			printNote("%s; what comes after it waits for `crux task retry %s`", fact, types.ShellWord(reverted.ID))
		}
	}
	return err
}
