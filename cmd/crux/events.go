package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/ui/format"
	"crux/pkg/types"
)

func (a *app) eventsCommand() *cobra.Command {
	var request api.EventsRequest
	command := &cobra.Command{
		Use: "events", Args: cobra.NoArgs,
		Short:   "Print the team's event log: states, messages, tasks and notices",
		Example: "  crux events --follow\n  crux events --json --after 120",
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			for {
				events, err := api.Events.DoWithRetry(command.Context(), client, request)
				if err != nil || len(events) == 0 {
					return err
				}
				for _, event := range events {
					if err := a.printEvent(event); err != nil {
						return err
					}
					request.After = event.Seq
				}
			}
		},
	}
	command.Flags().BoolVarP(&request.Wait, "follow", "f", false, "keep printing events as they happen")
	command.Flags().Int64Var(&request.After, "after", 0, "start after the event with this `SEQ`")
	return command
}

func (a *app) printEvent(event types.Event) error {
	if a.json {
		return printJSON(event)
	}
	var what string
	switch event.Kind {
	case types.EventState:
		what = event.Agent + " " + colorize(stateColour(event.State), string(event.State))
	case types.EventMessage:
		what = event.ID + " " + colorize(statusColour(event.Status), string(event.Status)) + " " + event.Agent
	case types.EventTask:
		status := types.TaskStatus(event.Status)
		what = "task " + event.ID + " " + colorize(taskColour(types.Task{Status: status}), string(status)) + " " + event.Agent
	case types.EventApproval:
		what = event.ID + " " + event.Answer + " for " + event.Agent + " by " + event.By
	case types.EventRemedy:
		what = colorize(yellow, event.Kind) + " " + string(event.Remedy) + " " + types.StripControls(event.ID)
	case types.EventChange:
		what = fmt.Sprintf("task %s changes %s", event.ID, types.Count(event.Change.Count, "file"))
	case types.EventReview:
		what = "task " + event.ID + " is reviewed by " + event.Agent + ": " + cmp.Or(event.Answer, "no verdict")
	case types.EventText:
		what = "task " + event.ID + " has a new text"
	case types.EventTool:
		what = event.Agent + " " + format.OneLine(event.Tool, 100) + " " + colorize(dim, string(event.Status))
	default:
		what = colorize(yellow, event.Kind) + " " + event.Agent
	}
	timestamp := colorize(dim, event.Time.Local().Format(time.DateTime))
	line := timestamp + "  " + strings.TrimSpace(what) + "  " + format.OneLine(event.Detail, 600)
	_, err := fmt.Println(strings.TrimSpace(line))
	return err
}
