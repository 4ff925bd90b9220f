package main

import (
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"crux/internal/daemon"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/supervisor"
)

// superviseCommand is what `crux up` starts in the background, under a monitor.
func (a *app) superviseCommand() *cobra.Command {
	options := supervisor.Options{Version: version()}
	command := &cobra.Command{
		Use: "supervise CONFIG", Args: cobra.ExactArgs(1), Hidden: true,
		RunE: func(command *cobra.Command, args []string) error {
			// The live heap is a few megabytes, which a busy team doubles many times a second, so collect less
			// often. The memory limit keeps a very long reply from growing the heap to four times its size.
			debug.SetGCPercent(300)
			debug.SetMemoryLimit(200 << 20)
			monitor, err := daemon.OpenLink()
			if err != nil {
				return err
			}
			ctx, stop := proc.NotifyContext(command.Context(), os.Interrupt)
			options.Config = args[0]
			options.Monitor = monitor
			err = supervisor.Run(ctx, options)
			stop()
			if errors.Is(err, project.ErrLocked) {
				os.Exit(daemon.ExitLocked)
			}
			return err
		},
	}
	command.Flags().BoolVar(&options.Watch, "watch", false, "")
	command.Flags().BoolVar(&options.UsesForge, "forge", false, "")
	return command
}
