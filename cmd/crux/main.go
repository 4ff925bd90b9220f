// Command crux runs a team of coding agents in tmux. Each subcommand has a file
// of its name here, with its flags and its printing.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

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
		fmt.Fprintln(os.Stderr, "crux:", printable(err.Error()))
		if !command.HasSubCommands() {
			fmt.Fprintln(os.Stderr, "Usage:", command.UseLine()) // cobra's errors only count the arguments
		}
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", command.CommandPath())
		os.Exit(exitUsage)
	case errors.Is(err, errReported):
	case errors.As(err, &problems):
		fmt.Fprintln(os.Stderr, printable(problems.Error()))
	default:
		fmt.Fprintln(os.Stderr, "crux:", printable(err.Error()))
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

func newRootCommand(running func()) *cobra.Command {
	app := &app{}
	root := &cobra.Command{
		Use:   "crux",
		Short: "Run a team of coding agents in tmux",
		Long: "crux starts the agents in .crux/config.yaml in tmux panes, knows what each is doing,\n" +
			"and carries messages between them. You can attach and type beside it.",
		Example: "  crux demo\n  crux init && crux up\n" +
			"  crux send lead \"Add a test for the parser\" --wait\n" +
			"  crux attach",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
				return err
			}
			if info, err := os.Stat(app.dir); app.dir != "." && (err != nil || !info.IsDir()) {
				return fmt.Errorf("-C %q is not a folder", app.dir)
			}
			running()
			return nil
		},
	}
	root.PersistentFlags().StringVarP(&app.dir, "directory", "C", ".", "run as if started in `DIR`")
	root.PersistentFlags().BoolVar(&app.json, "json", false, "print JSON")
	root.PersistentFlags().BoolVar(&app.noInput, "no-input", false, "exit with status 4 instead of waiting for a person")
	_ = root.MarkPersistentFlagDirname("directory") // the flag exists

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("The team", app.demoCommand(), app.initCommand(), app.checkCommand(), app.upCommand(), app.statusCommand(), app.webCommand(), app.nodeCommand(), app.reloadCommand(), app.downCommand(), app.resetCommand())
	group("Messages", app.sendCommand(), app.waitCommand(), app.messagesCommand(), app.cancelCommand(), app.retryCommand(), app.eventsCommand())
	group("Tasks", app.taskCommand(), app.runCommand(), app.reportCommand(), app.cleanCommand())
	group("Agents", app.dashCommand(), app.attachCommand(), app.peekCommand(), app.interruptCommand(), app.pauseCommand(), app.resumeCommand(), app.restartCommand(), app.addCommand(), app.removeCommand())
	group("Approvals and tokens", app.approvalsCommand(), app.approveCommand(), app.denyCommand(), app.usageCommand())
	group("Connectors", app.scanCommand(), app.reconCommand(), app.askCommand(), app.chatCommand(), app.acpCommand(), app.configsCommand(), app.connectorsCommand())
	group("Finding out why", app.explainCommand(), app.trafficCommand(), app.tryCommand(), app.detectCommand(), app.doctorCommand())
	root.AddCommand(app.versionCommand(), schemaCommand(), manCommand(), app.superviseCommand(), execCommand(), proxyCommand(), vmCommand(), hostCommand(), hookCommand(), permitCommand(), app.mcpCommand(), app.recallCommand(), demoAgentCommand())
	addCompletion(root)
	return root
}
