package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) sendCommand() *cobra.Command {
	var request types.SendRequest
	var wait, thread bool
	var timeout timeoutFlag
	command := &cobra.Command{
		Use: "send TO TEXT", Args: cobra.ExactArgs(2), ValidArgsFunction: completeFirstArg(a.addresses),
		Short: "Send a message to an agent, a role, @ROLE or @all",
		Long: "Queues a message and prints its id. For a role, the agent that has been free longest takes it.\n" +
			"@ROLE and @all send each agent a copy. If TEXT is -, it is read from standard input.",
		Example: "  crux send lead \"Add a test for the parser\" --wait\n" +
			"  git diff | crux send reviewer - --priority high\n" +
			"  crux send lead \"Use SQLite, not Postgres\" --now\n" +
			"  crux send lead /compact --raw",
		RunE: func(command *cobra.Command, args []string) (err error) {
			request.To = args[0]
			if request.Text, err = readText(args[1]); err != nil {
				return err
			}
			if err := request.Check(); err != nil {
				return err
			}
			if request.Key == "" {
				request.Key = rand.Text() // so that DoWithRetry can safely repeat the call
			}
			client, err := a.client()
			if err != nil {
				return err
			}
			timeout.limitForAgent(client)
			ctx, cancel := timeout.context(command)
			defer cancel()
			sent, err := api.Send.DoWithRetry(ctx, client, request)
			if err != nil {
				return timeout.describeTimeout(err, "the message may or may not be queued; send it again with --key %s", request.Key)
			}
			wait = wait || thread
			var failures []error
			if wait {
				for i := range sent {
					sent[i], err = a.awaitMessage(ctx, client, sent[i], thread, timeout)
					failures = append(failures, err)
				}
				failures = append(failures, claimReplies(ctx, client, sent))
			}
			return errors.Join(append(failures, a.printSent(sent, strings.HasPrefix(request.To, "@"), wait))...)
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&wait, "wait", "w", false, "wait for the reply and print it")
	flags.BoolVar(&thread, "thread", false, "wait for the work that it leads to as well, and print the agent's last reply")
	flags.Var(&timeout, "timeout", "stop waiting after this long; the message is not cancelled")
	flags.StringVar((*string)(&request.Priority), "priority", "normal", "low, normal, high or critical")
	flags.StringVar((*string)(&request.Type), "type", "task", "task, status, decision, error or ack")
	flags.StringVar(&request.Key, "key", "", "send only once for this `KEY`; a repeat returns the first message")
	flags.BoolVar(&request.Raw, "raw", false, "send the text alone, so that /commands, !commands and @paths work")
	flags.BoolVar(&request.Now, "now", false, "interrupt the running turn and correct it")
	completeFlag(command, "priority", fixedChoices("low", "normal", "high", "critical"))
	completeFlag(command, "type", fixedChoices("task", "status", "decision", "error", "ack"))
	return command
}

// printSent prints ids or, after a wait, replies.
func (a *app) printSent(sent []types.Message, isBroadcast, hasWaited bool) error {
	switch {
	case a.json && isBroadcast:
		return printJSON(sent)
	case a.json:
		return printJSON(sent[0])
	}
	for _, m := range sent {
		if !hasWaited {
			fmt.Println(m.ID)
			continue
		}
		if isBroadcast {
			fmt.Println(colorize(bold, m.Agent+":"))
		}
		if m.Reply != "" && isTerminal(os.Stdout) {
			fmt.Println(types.StripControls(m.Reply))
		} else if m.Reply != "" {
			fmt.Println(m.Reply)
		}
	}
	return nil
}
