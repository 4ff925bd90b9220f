package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/connector"
	"crux/internal/connector/host"
	"crux/pkg/types"
)

func (a *app) chatCommand() *cobra.Command {
	var flags sessionFlags
	command := &cobra.Command{
		Use: "chat CONNECTOR [-- ARGS]", Args: argsBeforeDash(1), ValidArgsFunction: a.completeConnectors,
		Short: "Talk to a connector for several turns",
		Long: "In a terminal, the answer streams, and crux asks you about what --permission does not allow.\n" +
			"Enter sends, Alt+Enter starts a new line, Escape interrupts, and Ctrl-D leaves.\n\n" +
			"Otherwise each line of standard input is a prompt, and the first failed turn ends the chat.\n" +
			"ARGS are as for `crux ask`.",
		Example: "  crux chat gemini\n  printf 'Remember 7.\\nWhich number?\\n' | crux chat codex --json",
		RunE: withSignalCleanup(func(command *cobra.Command, args []string) error {
			script, settings, err := a.sessionSettings(args[0], flags, args[1:])
			if err != nil {
				return err
			}
			if a.json || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
				return a.chatLineByLine(command.Context(), newConversation(script, settings))
			}
			settings.Interactive = !a.noInput
			return host.Run(command.Context(), host.Setup{Name: script.ShortName, Script: script, Settings: settings})
		}),
	}
	flags.addTo(command)
	return command
}

func (a *app) chatLineByLine(ctx context.Context, conversation *connector.Conversation) error {
	defer conversation.Close()
	lines := bufio.NewScanner(os.Stdin)
	scanned := make(chan bool, 1)
	lines.Buffer(nil, types.MaxMessageSize+len("\n"))
	for {
		go func() { scanned <- lines.Scan() }() // so that a signal can end the wait for a line
		var hasLine bool
		select {
		case <-ctx.Done():
			return ctx.Err()
		case hasLine = <-scanned:
		}
		if !hasLine && errors.Is(lines.Err(), bufio.ErrTooLong) {
			return fmt.Errorf("a line is longer than %d bytes; send the path of a file", types.MaxMessageSize)
		}
		if !hasLine {
			return lines.Err()
		}
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		if err := a.printReply(conversation.Prompt(ctx, lines.Text())); err != nil {
			return err
		}
	}
}
