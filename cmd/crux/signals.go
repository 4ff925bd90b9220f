package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// withSignalCleanup wraps a command that has to clean up after itself. A signal cancels the command's
// context, and a closed pipe fails its next write. Neither ends the process.
func withSignalCleanup(run runFunc) runFunc {
	return func(command *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
		defer stop()
		catchBrokenPipe()
		command.SetContext(ctx)
		err := run(command, args)
		switch {
		case errors.Is(err, syscall.EPIPE):
			return errReported // the reader, such as head, has all that it wants
		case errors.Is(err, context.Canceled) && err.Error() == context.Canceled.Error(): // with no other error joined to it
			return errors.New("interrupted; nothing is left behind")
		}
		return err
	}
}

// catchBrokenPipe makes a write to a closed pipe fail, instead of ending the process. It catches the
// signal, because the programs that crux starts would inherit an ignored one.
func catchBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
