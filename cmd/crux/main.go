// Command crux runs a team of coding agents in tmux. This package has only flags and printing.
//
// Each command has a file of its name: `crux task add` is taskAddCommand in task_add.go. root.go lists
// the commands. A command with subcommands also holds what only those share. The other files are helpers:
//
//   - app.go has the global flags and the calls to the supervisor; project.go finds the project.
//   - print.go, input.go, complete.go, timeout.go and signals.go are for any command.
//   - The *_helpers.go files are for the commands about agents, tasks and connectors.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"crux/internal/config"
	"crux/pkg/types"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitTimedOut    = 3
	exitNeedsPerson = 4
)

// errNeedsPerson marks a wait that ended because of --no-input.
var errNeedsPerson = errors.New("not waiting, because of --no-input")

// errReported is a failure that the command has already explained.
var errReported = errors.New("already reported")

func main() {
	// Cobra returns errors in flags and arguments like any other. They are those that come before the command starts.
	hasStarted := false
	root := newRootCommand(func() { hasStarted = true })
	command, err := root.ExecuteC()
	var problems config.Problems
	switch {
	case err == nil:
		return
	case !hasStarted:
		fmt.Fprintln(os.Stderr, "crux:", types.StripControls(err.Error()))
		if !command.HasSubCommands() {
			fmt.Fprintln(os.Stderr, "Usage:", command.UseLine()) // cobra's error gives only the number of arguments
		}
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", command.CommandPath())
		os.Exit(exitUsage)
	case errors.Is(err, errReported):
	case errors.As(err, &problems):
		fmt.Fprintln(os.Stderr, types.StripControls(problems.Error()))
	default:
		fmt.Fprintln(os.Stderr, "crux:", types.StripControls(err.Error()))
	}
	os.Exit(exitStatus(err))
}

func exitStatus(err error) int {
	var problems config.Problems
	switch {
	case errors.Is(err, types.ErrInvalid), errors.Is(err, config.ErrNotFound), errors.As(err, &problems):
		return exitUsage
	case errors.Is(err, context.DeadlineExceeded):
		return exitTimedOut
	case errors.Is(err, errNeedsPerson):
		return exitNeedsPerson
	}
	return exitFailed
}

// needsPersonError is an error with its own text that leads to exitNeedsPerson.
type needsPersonError string

func (p needsPersonError) Error() string { return string(p) }

func (p needsPersonError) Is(target error) bool { return target == errNeedsPerson }
