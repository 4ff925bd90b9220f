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
	on    bool
	limit timeout
	// merge waits for the merge itself, and not for a person.
	merge bool
}

func (w *taskWait) flags(command *cobra.Command) {
	command.Flags().BoolVarP(&w.on, "wait", "w", false, "wait until it is merged, or has passed under merge: manual")
	command.Flags().Var(&w.limit, "timeout", "stop waiting after this long; the task goes on")
}

type taskChange func(context.Context, *api.Client) (types.Task, error)

func asking(c api.Call[api.TaskRequest, types.Task], request api.TaskRequest) taskChange {
	return func(ctx context.Context, client *api.Client) (types.Task, error) { return c.Do(ctx, client, request) }
}

func say(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) }

// changeTask makes a change, waits if it is to, and tells how the task then stands.
func (a *app) changeTask(command *cobra.Command, wait taskWait, change taskChange, tell func(string, ...any)) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	wait.limit.boundForAgent(client)
	ctx, cancel := wait.limit.context(command)
	defer cancel()
	task, err := change(ctx, client)
	if err != nil {
		return wait.limit.explain(err, "`crux task list` shows whether it took effect")
	}
	if wait.on {
		task, err = a.awaitTask(ctx, client, task, wait)
	}
	if a.json {
		return errors.Join(err, printJSON(task))
	}
	if err == nil && (wait.on || command.Name() != "add") {
		tell("%s", standing(task))
	}
	if wait.on {
		tellLeftOut(tell, task)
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
		if a.noInput || wait.merge || client.Token != "" {
			return true
		}
		if need := needsPersonLine(task); need != told {
			note("%s", need)
			told = need
		}
		return false
	})
	switch {
	case err != nil:
		return task, wait.limit.explain(err, "%s goes on, and `crux task show %[1]s` tells how far it is", task.ID)
	case task.NeedsRetry():
		return task, errors.New(standing(task))
	case task.HasSucceeded():
		return task, nil
	}
	return task, personNeeded(needsPersonLine(task))
}

func needsPersonLine(task types.Task) string {
	return task.ID + " needs a person: " + whatIsNeeded(task.WaitsFor, 2000)
}

// personNeeded ends a wait with the exit status for that.
type personNeeded string

func (p personNeeded) Error() string        { return string(p) }
func (p personNeeded) Is(target error) bool { return target == errPerson }
