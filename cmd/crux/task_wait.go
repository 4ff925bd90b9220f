package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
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

func printLine(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) }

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

// needsPersonError ends a wait with the exit status for that.
type needsPersonError string

func (p needsPersonError) Error() string        { return string(p) }
func (p needsPersonError) Is(target error) bool { return target == errNeedsPerson }
