// Command crux runs a team of coding agents in tmux. Each subcommand has a file
// of its name here, with its flags and its printing.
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
	// Cobra checks flags and arguments before it runs anything, and returns those
	// errors like any other.
	ran := false
	root := newRootCommand(func() { ran = true })
	command, err := root.ExecuteC()
	var problems config.Problems
	switch {
	case err == nil:
		return
	case !ran:
		fmt.Fprintln(os.Stderr, "crux:", types.Printable(err.Error()))
		if !command.HasSubCommands() {
			fmt.Fprintln(os.Stderr, "Usage:", command.UseLine()) // cobra's errors only count the arguments
		}
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", command.CommandPath())
		os.Exit(exitUsage)
	case errors.Is(err, errReported):
	case errors.As(err, &problems):
		fmt.Fprintln(os.Stderr, types.Printable(problems.Error()))
	default:
		fmt.Fprintln(os.Stderr, "crux:", types.Printable(err.Error()))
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

// needsPersonError ends a wait with the exit status for that.
type needsPersonError string

func (p needsPersonError) Error() string { return string(p) }

func (p needsPersonError) Is(target error) bool { return target == errNeedsPerson }
