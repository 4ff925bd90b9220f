package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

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
