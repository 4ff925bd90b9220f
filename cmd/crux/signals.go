package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// withSignalCleanup is for a command that has to clean up after itself. A signal ends its
// context, and a closed pipe fails its next write, instead of ending the process.
func withSignalCleanup(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
		defer stop()
		// Caught, not ignored: the programs that crux starts would inherit that.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		command.SetContext(ctx)
		switch err := run(command, args); {
		case errors.Is(err, syscall.EPIPE):
			return errReported // the reader has seen all that it wants
		case errors.Is(err, context.Canceled) && err.Error() == context.Canceled.Error(): // and nothing else went wrong
			return errors.New("interrupted; nothing is left behind")
		default:
			return err
		}
	}
}
