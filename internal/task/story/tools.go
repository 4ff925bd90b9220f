package story

import (
	"slices"
	"strings"

	"crux/internal/runner"
	"crux/pkg/types"
)

// callKey finds the start of a call from its end. Not every agent gives its calls an id.
type callKey struct{ message, id, tool, subject string }

func keyOf(event types.Event) callKey {
	if event.Call != "" {
		return callKey{message: event.ID, id: event.Call}
	}
	return callKey{message: event.ID, tool: event.Tool, subject: event.Detail}
}

// toolEntries tells of each tool call once, at its start, and of each answer to a request for a permission.
func toolEntries(events []types.Event) (entries []types.StoryEntry) {
	// open has the indexes in entries of the calls that have not ended. An end is that of the latest, since a call
	// that was denied never ends.
	open := map[callKey][]int{}
	for _, event := range events {
		if event.Kind == types.EventApproval {
			entries = append(entries, approvalEntry(event))
		}
		if event.Kind != types.EventTool {
			continue
		}
		key := keyOf(event)
		isStart := runner.ToolStep(event.Status) == runner.ToolStarted
		if len(open[key]) == 0 || isStart && event.Call == "" {
			open[key] = append(open[key], len(entries))
			entries = append(entries, types.StoryEntry{Time: event.Time, Agent: event.Agent, Message: event.ID, Tool: event.Tool})
		}
		last := len(open[key]) - 1
		call := &entries[open[key][last]]
		call.Status = string(event.Status)
		if isStart || call.Subject == "" { // a connector's call may start again, with a better title
			call.Subject = event.Detail
		}
		if !isStart {
			call.Seconds = event.Time.Sub(call.Time).Seconds()
			open[key] = open[key][:last]
		}
		describeCall(call)
	}
	return entries
}

func describeCall(call *types.StoryEntry) {
	call.Kind = types.StoryTool
	call.Label = "tool"
	call.Tone = types.ToneMuted
	parts := []string{oneLine(call.Tool, maxExcerptBytes), oneLine(strings.ReplaceAll(call.Subject, "\n", " ↵ "), maxLineBytes)}
	call.Text = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
	if runner.ToolStep(call.Status) == runner.ToolFailed {
		call.Label = "tool failed"
		call.Tone = types.ToneWarn
	}
}

func approvalEntry(event types.Event) types.StoryEntry {
	entry := types.StoryEntry{
		Time: event.Time, Kind: types.StoryApproval, Label: event.Answer, Tone: types.ToneBad,
		Text:  "by " + event.By + ": " + oneLine(event.Detail, maxLineBytes),
		Agent: event.Agent, Message: event.Message, Status: event.Answer, Subject: event.Detail,
	}
	if event.Answer == "approved" {
		entry.Tone = types.ToneOK
	}
	return entry
}
