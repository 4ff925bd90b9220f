package main

import "github.com/spf13/cobra"

func (a *app) askCommand() *cobra.Command {
	var flags sessionFlags
	var timeout timeoutFlag
	command := &cobra.Command{
		Use: "ask CONNECTOR TEXT [-- ARGS]", Args: argsBeforeDash(2), ValidArgsFunction: a.completeConnectors,
		Short: "Give a connector one prompt, and print the reply",
		Long: "Opens a session in the current folder, outside any team. If TEXT is -, it is read from\n" +
			"standard input. Any request that --permission does not allow is denied without asking.\n" +
			"ARGS go to the agent's program; for the connector acp, they are its command.",
		Example: "  crux ask claudecode \"What does this project do?\"\n" +
			"  git diff | crux ask gemini - --permission readonly --timeout 5m\n" +
			"  crux ask acp \"Say hello\" -- opencode acp",
		RunE: func(command *cobra.Command, args []string) error {
			script, settings, err := a.sessionSettings(args[0], flags, args[2:])
			if err != nil {
				return err
			}
			text, err := readPrompt(args[0], args[1])
			if err != nil {
				return err
			}
			// Signals are caught only from here on, so that Ctrl-C still ends a read of standard input.
			return withSignalCleanup(func(command *cobra.Command, _ []string) error {
				ctx, cancel := timeout.context(command)
				defer cancel()
				conversation := newConversation(script, settings)
				defer conversation.Close()
				err := a.printReply(conversation.Prompt(ctx, text))
				if err != nil && ctx.Err() != nil {
					err = ctx.Err()
				}
				return timeout.describeTimeout(err, "%s was stopped", script.ShortName)
			})(command, args)
		},
	}
	flags.addTo(command)
	command.Flags().Var(&timeout, "timeout", "stop the agent after this long")
	return command
}
