package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

// Step is an event of the log that is worth telling, or something that the demo
// did in the user's place.
type Step struct {
	Seconds float64 `json:"seconds"`
	// Seq is the event's place in the log; 0 for the demo's own doing.
	Seq int64 `json:"seq"`
	// Who did it, and To whom if it is a new message.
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

// story follows the event log, and plays the user.
type story struct {
	*Result
	client *api.Client
	show   func(Step) error
	began  time.Time

	states   map[string]types.State
	statuses map[string]types.Status
	// failed is a message to retry once its agent is back. There is one retry.
	failed  types.Event
	retried bool
	// again is the message that waits for a second attempt.
	again string
	// lastDone is the place in the log of the latest reply.
	lastDone int64
}

func (s *story) seconds(at time.Time) float64 { return float64(at.Sub(s.began).Milliseconds()) / 1000 }

// follow sends the job, and returns when no message is left to work on.
func (s *story) follow(ctx context.Context) error {
	s.states = map[string]types.State{}
	s.statuses = map[string]types.Status{}
	team, err := api.Status.Do(ctx, s.client, api.StatusRequest{})
	if err != nil {
		return err
	}
	for last := (types.Event{}); ; {
		events, err := api.Events.Do(ctx, s.client, api.EventsRequest{After: last.Seq, Wait: true})
		if err == nil {
			s.Messages, err = api.Messages.Do(ctx, s.client, types.MessageFilter{})
		}
		for i := 0; err == nil && i < len(events); i++ {
			last = events[i]
			err = s.hear(last)
		}
		if err != nil {
			return err
		}
		switch {
		case len(s.Messages) == 0 && !slices.ContainsFunc(team.Agents, func(a api.Agent) bool { return s.states[a.Name] != types.StateReady }):
			_, err = api.Send.Do(ctx, s.client, types.SendRequest{To: team.Agents[0].Name, Text: request, Key: "job"})
		case s.failed.ID != "" && !s.retried && s.Crashes > 0 && s.states[s.failed.Agent] == types.StateReady:
			err = s.retry(ctx)
		case len(s.Messages) > 0 && !slices.ContainsFunc(s.Messages, func(m types.Message) bool { return s.statuses[m.ID] != types.StatusDone }):
			// A reply and the messages that it causes are one commit, so this is the end.
			m := s.Messages[len(s.Messages)-1]
			return s.tell(Step{Seconds: s.seconds(m.Updated), Seq: s.lastDone, Who: m.Agent, ID: m.ID, Status: m.Status, Text: m.Reply})
		}
		if err != nil {
			return err
		}
	}
}

func (s *story) retry(ctx context.Context) error {
	s.retried = true
	if err := s.tell(Step{
		Seconds: s.seconds(time.Now()), Who: types.User, ID: s.failed.ID, Text: "crux retry " + s.failed.ID,
		Note: "the demo asks for it, as you would",
	}); err != nil {
		return err
	}
	_, err := api.Retry.Do(ctx, s.client, api.MessageRequest{ID: s.failed.ID})
	return err
}

// hear tells an event if it is news, and fails on one that the job cannot survive.
func (s *story) hear(event types.Event) error {
	step := Step{Seconds: s.seconds(event.Time), Seq: event.Seq, Who: event.Agent, ID: event.ID, State: event.State, Status: event.Status, Text: event.Detail}
	switch event.Kind {
	case types.EventState:
		return s.hearState(step)
	case types.EventMessage:
		return s.hearMessage(step, event)
	}
	// Notices are for what needs a person, such as an agent that stays down.
	return fmt.Errorf("the team needs a person, so the demo ends: %s %s", event.Agent, event.Detail)
}

func (s *story) hearState(step Step) error {
	before := s.states[step.Who]
	s.states[step.Who] = step.State
	switch {
	case step.State == types.StateRateLimited:
		s.RateLimits++
		step.Note = "crux keeps its message, and sends it then"
	case step.State == types.StateExited:
		s.Crashes++
	case step.State == types.StateError:
		return fmt.Errorf("%s failed: %s", step.Who, step.Text)
	case step.State == types.StateBusy, step.State == types.StateStarting && before == "", step.State == types.StateReady && before == types.StateBusy:
		return nil
	}
	return s.tell(step)
}

func (s *story) hearMessage(step Step, event types.Event) error {
	before := s.statuses[step.ID]
	s.statuses[step.ID] = step.Status
	switch step.Status {
	case types.StatusQueued:
		if before != "" {
			s.again = step.ID
			return nil
		}
		m := s.Messages[slices.IndexFunc(s.Messages, func(m types.Message) bool { return m.ID == step.ID })]
		step.Who = m.From
		step.To = m.To
		step.Text = m.Text
	case types.StatusDelivering:
		return nil
	case types.StatusDelivered:
		if s.again != step.ID {
			return nil
		}
		s.again = ""
		step.Text = "second attempt"
	case types.StatusDone:
		s.lastDone = step.Seq
		return nil
	default:
		if s.failed.ID != "" {
			return fmt.Errorf("%s %s: %s", step.ID, step.Status, step.Text)
		}
		s.failed = event
		step.Note = "crux never resends that unasked"
	}
	return s.tell(step)
}

func (s *story) tell(step Step) error {
	s.Steps = append(s.Steps, step)
	return s.show(step)
}
