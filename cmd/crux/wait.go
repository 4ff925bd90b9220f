package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/router"
	"crux/pkg/types"
)

func (a *app) wait() *cobra.Command {
	var idle bool
	var limit timeout
	command := &cobra.Command{
		Use: "wait (ID | --idle)", Args: cobra.MaximumNArgs(1), ValidArgsFunction: firstArgument(a.messageIDs),
		Short:   "Wait for a message's reply, or until nothing is queued or running",
		Example: "  crux wait m12\n  crux wait --idle --timeout 2h",
		RunE: func(command *cobra.Command, args []string) error {
			if idle == (len(args) == 1 && args[0] != "") {
				return router.Invalidf("give either a message's id or --idle")
			}
			client, err := a.client()
			if err != nil {
				return err
			}
			ctx, cancel := limit.context(command)
			defer cancel()
			if idle {
				if _, err := a.await(ctx, client, types.Message{}, limit); err != nil || !a.json {
					return err
				}
				return printJSON(map[string]bool{"idle": true})
			}
			m, err := a.await(ctx, client, types.Message{ID: args[0]}, limit)
			if m.Status == "" {
				return err
			}
			return errors.Join(err, a.printSent([]types.Message{m}, false, true))
		},
	}
	command.Flags().BoolVar(&idle, "idle", false, "wait until no message is queued or running")
	command.Flags().Var(&limit, "timeout", "stop waiting after this long")
	return command
}

// await waits for a message, or for the whole team if it has no id. It returns
// the message as last seen, and an error unless it is done.
func (a *app) await(ctx context.Context, client *api.Client, m types.Message, limit timeout) (types.Message, error) {
	request := api.WaitRequest{ID: m.ID}
	for {
		result, err := api.Wait.Persist(ctx, client, request)
		if err != nil && m.ID == "" {
			return m, limit.explain(err, "`crux status` shows what is still open")
		} else if err != nil {
			return m, limit.explain(err, "%s is still open, and `crux wait %[1]s` waits for it again", m.ID)
		}
		switch m = result.Message; {
		case m.Status == types.StatusDone || m.ID == "" && result.Needed == "":
			return m, nil
		case m.ID != "" && !m.Status.Open() && m.Error == "":
			return m, fmt.Errorf("%s %s", m.ID, m.Status)
		case m.ID != "" && !m.Status.Open():
			return m, fmt.Errorf("%s %s: %s", m.ID, m.Status, m.Error)
		case result.Needed == "": // it was retried just now
		case a.noInput:
			return m, fmt.Errorf("%s; %w", result.Needed, errPerson)
		default:
			note("%s", result.Needed)
			request.Known = result.Needed
		}
	}
}
