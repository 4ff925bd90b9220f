package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

// Step is one line of the demo's output: an event from the log, or something that the demo
// did in the user's place.
type Step struct {
	Seconds float64 `json:"seconds"`
	// Seq is the event's position in the log; 0 for an action of the demo itself.
	Seq int64 `json:"seq"`
	// Who is the agent or the user that acted. To is the recipient of a new message.
	Who string `json:"who"`
	To  string `json:"to"`
	ID  string `json:"id"`
	// State or Status is what the agent or the message became.
	State  types.State  `json:"state"`
	Status types.Status `json:"status"`
	Text   string       `json:"text"`
	// Note explains the rule behind the step. Unlike the rest, it was not observed.
	Note string `json:"note"`
}

// driver plays the user, and turns the event log into steps.
type driver struct {
	*Result
	client    *api.Client
	show      func(Step) error
	startedAt time.Time

	// lastSeq is the position in the log of the latest event that was handled.
	lastSeq  int64
	states   map[string]types.State
	statuses map[string]types.Status
	// failed is the event of the message to retry once its agent is back. Only one is retried.
	failed     types.Event
	hasRetried bool
	// requeuedID is the message that waits for a second attempt.
	requeuedID string
	// lastReplySeq is the position in the log of the latest reply.
	lastReplySeq int64
}

func (d *driver) elapsedSeconds(at time.Time) float64 {
	return float64(at.Sub(d.startedAt).Milliseconds()) / 1000
}

// runJob sends the job once all agents are ready, and returns when every message is done.
func (d *driver) runJob(ctx context.Context) error {
	d.states = map[string]types.State{}
	d.statuses = map[string]types.Status{}
	team, err := api.Status.Do(ctx, d.client, api.StatusRequest{})
	if err != nil {
		return err
	}
	isNotReady := func(a api.Agent) bool { return d.states[a.Name] != types.StateReady }
	isOpen := func(m types.Message) bool { return d.statuses[m.ID] != types.StatusDone }
	for {
		if err := d.handleNextEvents(ctx); err != nil {
			return err
		}
		needsRetry := d.failed.ID != "" && !d.hasRetried && d.Crashes > 0
		switch {
		case len(d.Messages) == 0 && !slices.ContainsFunc(team.Agents, isNotReady):
			_, err = api.Send.Do(ctx, d.client, types.SendRequest{To: team.Agents[0].Name, Text: request, Key: "job"})
		case needsRetry && d.states[d.failed.Agent] == types.StateReady:
			err = d.retry(ctx)
		case len(d.Messages) > 0 && !slices.ContainsFunc(d.Messages, isOpen):
			// A reply and the messages that it causes are stored in one commit, so no more will come.
			m := d.Messages[len(d.Messages)-1]
			return d.addStep(Step{
				Seconds: d.elapsedSeconds(m.Updated), Seq: d.lastReplySeq, Who: m.Agent, ID: m.ID, Status: m.Status, Text: m.Reply,
			})
		}
		if err != nil {
			return err
		}
	}
}

// handleNextEvents waits for new events, refreshes Messages, and handles each event.
func (d *driver) handleNextEvents(ctx context.Context) error {
	events, err := api.Events.Do(ctx, d.client, api.EventsRequest{After: d.lastSeq, Wait: true})
	if err != nil {
		return err
	}
	d.Messages, err = api.Messages.Do(ctx, d.client, types.MessageFilter{})
	if err != nil {
		return err
	}
	for _, event := range events {
		d.lastSeq = event.Seq
		if err := d.handleEvent(event); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) retry(ctx context.Context) error {
	d.hasRetried = true
	step := Step{
		Seconds: d.elapsedSeconds(time.Now()), Who: types.User, ID: d.failed.ID, Text: "crux retry " + d.failed.ID,
		Note: "the demo asks for it, as you would",
	}
	if err := d.addStep(step); err != nil {
		return err
	}
	_, err := api.Retry.Do(ctx, d.client, api.MessageRequest{ID: d.failed.ID})
	return err
}

// handleEvent adds a step for an event that is worth showing. It returns an error for one
// after which the job cannot finish.
func (d *driver) handleEvent(event types.Event) error {
	step := Step{
		Seconds: d.elapsedSeconds(event.Time), Seq: event.Seq, Who: event.Agent, ID: event.ID,
		State: event.State, Status: event.Status, Text: event.Detail,
	}
	switch event.Kind {
	case types.EventState:
		return d.handleState(step)
	case types.EventMessage:
		return d.handleMessage(step, event)
	}
	// Any other event is a notice that a person is needed, as for an agent that stays down.
	return fmt.Errorf("the team needs a person, so the demo ends: %s %s", event.Agent, event.Detail)
}

func (d *driver) handleState(step Step) error {
	before := d.states[step.Who]
	d.states[step.Who] = step.State
	switch {
	case step.State == types.StateRateLimited:
		d.RateLimits++
		step.Note = "crux keeps its message, and sends it then"
	case step.State == types.StateExited:
		d.Crashes++
	case step.State == types.StateError:
		return fmt.Errorf("%s failed: %s", step.Who, step.Text)
	case step.State == types.StateBusy,
		step.State == types.StateStarting && before == "",
		step.State == types.StateReady && before == types.StateBusy:
		return nil // routine, so not shown
	}
	return d.addStep(step)
}

func (d *driver) handleMessage(step Step, event types.Event) error {
	before := d.statuses[step.ID]
	d.statuses[step.ID] = step.Status
	switch step.Status {
	case types.StatusQueued:
		if before != "" {
			d.requeuedID = step.ID
			return nil
		}
		m := d.Messages[slices.IndexFunc(d.Messages, func(m types.Message) bool { return m.ID == step.ID })]
		step.Who = m.From
		step.To = m.To
		step.Text = m.Text
	case types.StatusDelivering:
		return nil
	case types.StatusDelivered:
		if d.requeuedID != step.ID {
			return nil
		}
		d.requeuedID = ""
		step.Text = "second attempt"
	case types.StatusDone:
		d.lastReplySeq = step.Seq
		return nil
	default:
		if d.failed.ID != "" {
			return fmt.Errorf("%s %s: %s", step.ID, step.Status, step.Text)
		}
		d.failed = event
		step.Note = "crux resends that only if you ask"
	}
	return d.addStep(step)
}

func (d *driver) addStep(step Step) error {
	d.Steps = append(d.Steps, step)
	return d.show(step)
}
