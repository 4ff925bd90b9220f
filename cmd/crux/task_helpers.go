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

// taskWait is whether and how a command waits for its task.
type taskWait struct {
	isEnabled bool
	timeout   timeoutFlag
	// isForMerge waits for the merge itself, and not for a person.
	isForMerge bool
}

func (w *taskWait) addFlags(command *cobra.Command) {
	command.Flags().BoolVarP(&w.isEnabled, "wait", "w", false, "wait until it is merged, or has passed under merge: manual")
	command.Flags().Var(&w.timeout, "timeout", "stop waiting after this long; the task goes on")
}

type taskChange func(context.Context, *api.Client) (types.Task, error)

func taskCall(c api.Call[api.TaskRequest, types.Task], request api.TaskRequest) taskChange {
	return func(ctx context.Context, client *api.Client) (types.Task, error) { return c.Do(ctx, client, request) }
}

// changeTask makes a change, waits if it is to, and tells how the task then stands.
func (a *app) changeTask(command *cobra.Command, wait taskWait, change taskChange, tell func(string, ...any)) error {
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
		tell("%s", describeTask(task))
	}
	if wait.isEnabled {
		printLeftOut(tell, task)
	}
	return err
}

// awaitTask returns the task as last seen, and an error unless that has succeeded.
func (a *app) awaitTask(ctx context.Context, client *api.Client, task types.Task, wait taskWait) (types.Task, error) {
	told := ""
	_, err := client.Follow(ctx, func(tasks []types.Task) bool {
		if latest := types.TasksByID(tasks)[task.ID]; latest != nil {
			task = *latest
		}
		if task.IsSettled() || !task.WaitsFor.NeedsPerson() {
			told = ""
			return task.IsSettled()
		}
		// An agent cannot be the person, and has one to tell.
		if a.noInput || wait.isForMerge || client.Token != "" {
			return true
		}
		if need := needsPersonLine(task); need != told {
			printNote("%s", need)
			told = need
		}
		return false
	})
	switch {
	case err != nil:
		return task, wait.timeout.describeTimeout(err, "%s goes on, and `crux task show %[1]s` tells how far it is", task.ID)
	case task.NeedsRetry():
		return task, errors.New(describeTask(task))
	case task.HasSucceeded():
		return task, nil
	}
	return task, needsPersonError(needsPersonLine(task))
}

func needsPersonLine(task types.Task) string {
	return task.ID + " needs a person: " + describeWait(task.WaitsFor, 2000)
}

// readTasks asks the supervisor or, with the team down, reads the store.
func (a *app) readTasks(ctx context.Context) (tasks []types.Task, running bool, err error) {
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

// noteIfTeamIsDown says why tasks that look under way are not.
func noteIfTeamIsDown(running bool, tasks ...types.Task) {
	if !running && slices.ContainsFunc(tasks, func(task types.Task) bool { return !task.Status.Ended() }) {
		printNote("the team is not running; open tasks go on after `crux up`")
	}
}

func taskColour(task types.Task) string {
	switch {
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

// describeTask says in a sentence how far a task is.
func describeTask(task types.Task) string {
	word := "is " + format.TaskStatus(task)
	switch task.Status {
	case types.TaskFailed, types.TaskPassed:
		word = "has " + string(task.Status)
	case types.TaskNeedsInput:
		word = "needs input"
	}
	switch {
	case task.Status == types.TaskMerged:
		return fmt.Sprintf("%s is merged into %s as %.10s.", task.ID, task.Base, task.Commit)
	case task.Detail == "":
		return fmt.Sprintf("%s %s.", task.ID, word)
	}
	return fmt.Sprintf("%s %s: %s", task.ID, word, strings.TrimSpace(task.Detail))
}

// describeWait says on one line, cut to about width, why a task waits and what a person can do.
func describeWait(w *types.WaitsFor, width int) string {
	text := format.OneLine(w.Text, width)
	if w.Advice == "" {
		return withCommand(text, w.Command)
	}
	return text + "; " + w.Advice
}

func withCommand(text, command string) string {
	if command == "" {
		return text
	}
	return strings.TrimSpace(text + " (`" + command + "`)")
}

// describeLeftOut names what a task's commit does not have, on one line, or gives "".
func describeLeftOut(task types.Task) string { return types.ListLeftOut(task.LeftOut, 10, ", ") }

// printLeftOut keeps "merged" from being read as all that an agent made.
func printLeftOut(tell func(string, ...any), tasks ...types.Task) {
	for _, task := range tasks {
		if len(task.LeftOut) > 0 {
			tell("Left out of %s: %s", task.ID, describeLeftOut(task))
		}
	}
}

// noteReverted marks the tasks in known that the plan names and whose merged work is gone, and says
// what happens to each.
func noteReverted(ctx context.Context, cfg *config.Config, planned []types.PlannedTask, known []types.Task) error {
	if os.Getenv(project.TokenVariable) != "" { // an agent may be on a node, with no repository
		return nil
	}
	locations, err := plan.LocateMerged(ctx, cfg, planned, known)
	if err != nil {
		return err
	}
	for _, reverted := range plan.MarkReverted(planned, known, locations) {
		news := fmt.Sprintf("%s was merged, but its work is no longer in %s", reverted.ID, reverted.Base)
		if reverted.IsPlanned {
			printNote("%s, so it will be done again", news)
		} else {
			printNote("%s; what comes after it waits for `crux task retry %s`", news, types.ShellWord(reverted.ID))
		}
	}
	return nil
}
