package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// newRootCommand builds the tree of commands. It calls onStart once the flags and arguments have been accepted.
func newRootCommand(onStart func()) *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "crux",
		Short: "Run a team of coding agents in tmux",
		Long: "crux starts the agents in .crux/config.yaml in tmux panes, knows what each is doing,\n" +
			"and carries messages between them. You can attach to any pane and type there too.",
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
			if info, err := os.Stat(a.dir); a.dir != "." && (err != nil || !info.IsDir()) {
				return fmt.Errorf("-C %q is not a folder", a.dir)
			}
			onStart()
			return nil
		},
	}
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "run as if started in `DIR`")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	root.PersistentFlags().BoolVar(&a.noInput, "no-input", false, "exit with status 4 instead of waiting for a person")
	_ = root.MarkPersistentFlagDirname("directory") // fails only for an unknown flag

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("The team",
		a.demoCommand(), a.initCommand(), a.checkCommand(), a.upCommand(), a.statusCommand(),
		a.webCommand(), a.nodeCommand(), a.reloadCommand(), a.downCommand(), a.resetCommand())
	group("Messages", a.sendCommand(), a.waitCommand(), a.messagesCommand(), a.cancelCommand(), a.retryCommand(), a.eventsCommand())
	group("Tasks", a.taskCommand(), a.planCommand(), a.runCommand(), a.reportCommand(), a.cleanCommand())
	group("Agents",
		a.dashCommand(), a.attachCommand(), a.peekCommand(), a.interruptCommand(), a.pauseCommand(),
		a.resumeCommand(), a.restartCommand(), a.addCommand(), a.removeCommand())
	group("Approvals and tokens", a.approvalsCommand(), a.approveCommand(), a.denyCommand(), a.usageCommand())
	group("Connectors",
		a.scanCommand(), a.reconCommand(), a.askCommand(), a.chatCommand(), a.acpCommand(), a.configsCommand(), a.connectorsCommand())
	group("Troubleshooting", a.explainCommand(), a.trafficCommand(), a.tryCommand(), a.detectCommand(), a.doctorCommand())
	root.AddCommand(a.versionCommand(), schemaCommand(), a.mcpCommand())
	// These are hidden. crux, tmux, the agents' hooks and the Makefile run them.
	root.AddCommand(
		manCommand(), monitorCommand(), a.superviseCommand(), execCommand(), proxyCommand(), vmCommand(),
		hostCommand(), hookCommand(), permitCommand(), confineCommand(), guardCommand(), a.recallCommand(), demoAgentCommand())
	addCompletion(root)
	return root
}
