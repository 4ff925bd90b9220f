package story

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

// turnEntries tells of the start and the end of each turn. A message takes several turns if a usage limit or
// an outage puts it back in its queue.
func turnEntries(in Input) (entries []types.StoryEntry) {
	steps := map[string][]types.Event{}
	for _, event := range in.Events {
		if event.Kind == types.EventMessage {
			steps[event.ID] = append(steps[event.ID], event)
		}
	}
	for _, m := range in.Messages {
		entries = append(entries, messageEntries(m, steps[m.ID], in.TurnUsage[m.ID])...)
	}
	return entries
}

func messageEntries(m types.Message, steps []types.Event, used api.Spending) (entries []types.StoryEntry) {
	// An offer is no turn unless the agent takes it: a runner returns the message as it starts a new conversation.
	var offered, began time.Time
	var agent string
	for _, step := range steps {
		switch {
		case step.Status == types.StatusDelivering:
			offered = step.Time
		case step.Status == types.StatusDelivered && began.IsZero():
			began = cmp.Or(offered, step.Time)
			agent = step.Agent
			entries = append(entries, turnStart(m, agent, began))
		case step.Status == types.StatusQueued && !began.IsZero():
			back := types.Message{ID: m.ID, Agent: agent, Status: step.Status, Error: step.Detail, Updated: step.Time}
			entries = append(entries, turnEnd(back, began, api.Spending{}))
			began = time.Time{}
		}
	}
	if entries == nil { // it has reached no agent, or its events are pruned
		entries = append(entries, turnStart(m, cmp.Or(m.Agent, m.To), m.Created))
	}
	if !m.Status.IsOpen() {
		entries = append(entries, turnEnd(m, began, used))
	}
	return entries
}

func turnStart(m types.Message, agent string, at time.Time) types.StoryEntry {
	return types.StoryEntry{
		Time: at, Kind: types.StoryTurn, Label: "turn", Tone: types.TonePlain, Agent: agent, Message: m.ID,
		Text: m.ID + " to " + agent + ": " + oneLine(m.Text, maxExcerptBytes),
	}
}

// turnEnd says how a turn has ended. began is zero if that is not known.
func turnEnd(m types.Message, began time.Time, used api.Spending) types.StoryEntry {
	entry := types.StoryEntry{
		Time: m.Updated, Kind: types.StoryReply, Label: "reply", Tone: types.ToneWarn,
		Agent: cmp.Or(m.Agent, m.To), Message: m.ID, Status: string(m.Status), Tokens: used.Sum, Cost: used.Cost,
	}
	text := fmt.Sprintf("%s from %s, %s", m.ID, entry.Agent, m.Status)
	switch m.Status {
	case types.StatusDone:
		entry.Tone = types.TonePlain
	case types.StatusFailed:
		entry.Tone = types.ToneBad
	case types.StatusQueued:
		text += " again"
	}
	if !began.IsZero() {
		took := max(m.Updated.Sub(began), 0)
		entry.Seconds = took.Seconds()
		text += " after " + describeDuration(took)
	}
	if used.Sum > 0 {
		text += " (" + describeSpending(used) + ")"
	}
	entry.Text = strings.TrimSuffix(text+": "+oneLine(cmp.Or(m.Error, m.Reply), 2*maxExcerptBytes), ": ")
	return entry
}
