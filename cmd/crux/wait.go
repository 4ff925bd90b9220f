package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/pkg/types"
)

func (a *app) waitCommand() *cobra.Command {
	var idle, thread bool
	var timeout timeoutFlag
	command := &cobra.Command{
		Use: "wait (ID | --idle)", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFirstArg(a.messageIDs),
		Short:   "Wait for a message's reply, or until nothing is queued or running",
		Example: "  crux wait m12\n  crux wait m12 --thread\n  crux wait --idle --timeout 2h",
		RunE: func(command *cobra.Command, args []string) error {
			if idle == (len(args) == 1 && args[0] != "") {
				return types.Invalidf("give either a message's id or --idle")
			}
			client, err := a.client()
			if err != nil {
				return err
			}
			timeout.limitForAgent(client)
			ctx, cancel := timeout.context(command)
			defer cancel()
			if idle {
				if _, err := a.awaitMessage(ctx, client, types.Message{}, false, timeout); err != nil || !a.json {
					return err
				}
				return printJSON(map[string]bool{"idle": true})
			}
			m, err := a.awaitMessage(ctx, client, types.Message{ID: args[0]}, thread, timeout)
			if m.Status == "" {
				return err
			}
			waited := []types.Message{m}
			return errors.Join(err, claimReplies(ctx, client, waited), a.printSent(waited, false, true))
		},
	}
	command.Flags().BoolVar(&idle, "idle", false, "wait until no message is queued or running")
	command.Flags().BoolVar(&thread, "thread", false, "also wait for the work that it leads to, and print its agent's last reply")
	command.Flags().Var(&timeout, "timeout", "stop waiting after this long")
	return command
}

// awaitMessage waits for a message or its thread. If m has no id, it waits until the team is idle.
// It returns the message's latest state, and an error unless the message is done.
func (a *app) awaitMessage(
	ctx context.Context, client *api.Client, m types.Message, thread bool, timeout timeoutFlag,
) (types.Message, error) {
	defer client.MarkWaiting()()
	request := api.WaitRequest{ID: m.ID, Thread: thread}
	for {
		result, err := api.Wait.DoWithRetry(ctx, client, request)
		switch {
		case err != nil && m.ID == "":
			return m, timeout.describeTimeout(err, "`crux status` shows what is still open")
		case isAgent(client) && errors.Is(err, context.DeadlineExceeded):
			return m, timeoutError(api.StillWorking(m.ID))
		case err != nil:
			again := "crux wait " + request.ID
			if thread {
				again += " --thread"
			}
			return m, timeout.describeTimeout(err, "%s is not cancelled, and `%s` waits for it again", request.ID, again)
		case result.Needed != "" && !result.Optional && a.noInput:
			return result.Message, fmt.Errorf("%s; %w", result.Needed, errNeedsPerson)
		case result.Needed != "":
			printNote("%s", result.Needed)
			m = result.Message
			request.Known = result.Needed
		case m.ID == "":
			return m, nil
		case !result.Message.Status.IsOpen(): // if it is open, it was retried just as it ended, so wait again
			if result.Delegated && !isAgent(client) {
				printNote("%s has handed on work that is still open; `crux wait %s --thread` prints its final reply",
					result.Message.Agent, m.ID)
			}
			return result.Message, messageError(result.Message)
		}
	}
}

// claimReplies tells the supervisor that the calling agent is about to read these replies. It blanks
// any reply that the agent gets as a message instead.
func claimReplies(ctx context.Context, client *api.Client, messages []types.Message) (failures error) {
	for i, m := range messages {
		if m.Status.IsOpen() {
			continue
		}
		if err := client.CollectReply(ctx, m); err != nil {
			messages[i].Reply = ""
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func messageError(m types.Message) error {
	switch {
	case m.Status == types.StatusDone:
		return nil
	case m.Error == "":
		return fmt.Errorf("%s %s", m.ID, m.Status)
	}
	return fmt.Errorf("%s %s: %s", m.ID, m.Status, m.Error)
}
