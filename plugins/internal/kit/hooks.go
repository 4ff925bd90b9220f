package kit

import (
	"cmp"
	"encoding/json"

	"crux/pkg/types"
	"crux/plugins"
)

var toolEvents = map[string]plugins.SignalKind{
	"PreToolUse":         plugins.ToolStarted,
	"PostToolUse":        plugins.ToolEnded,
	"PostToolUseFailure": plugins.ToolEnded,
	"PermissionRequest":  plugins.PermissionRequested,
}

// ToolSubject returns what a tool's input is about, as plugins.ToolCall has it.
func ToolSubject(input json.RawMessage) string {
	var known struct {
		Command string `json:"command"`
		File    string `json:"file_path"`
	}
	_ = json.Unmarshal(input, &known) // any other input is shown as it is
	return cmp.Or(known.Command, known.File, string(input))
}

// ReadHook reads a payload in the form that Claude Code and Codex share. failed
// reads the error of a StopFailure, for an agent that has that event.
func ReadHook(payload []byte, failed func(kind, text string) plugins.Outcome) (plugins.Signal, bool) {
	var event struct {
		Name      string `json:"hook_event_name"`
		Session   string `json:"session_id"`
		Subagent  string `json:"agent_id"`
		Prompt    string `json:"prompt"`
		Message   string `json:"last_assistant_message"`
		Continued bool   `json:"stop_hook_active"`
		Error     string `json:"error"`

		CallID string          `json:"tool_use_id"`
		Tool   string          `json:"tool_name"`
		Input  json.RawMessage `json:"tool_input"`
	}
	if json.Unmarshal(payload, &event) != nil {
		return plugins.Signal{}, false
	}
	if kind, ok := toolEvents[event.Name]; ok {
		call := plugins.ToolCall{ID: event.CallID, Name: event.Tool, Subject: ToolSubject(event.Input), Failed: event.Name == "PostToolUseFailure"}
		return plugins.Signal{Kind: kind, Tool: call}, true
	}
	if event.Subagent != "" {
		return plugins.Signal{}, false
	}
	signal := plugins.Signal{Session: event.Session}
	switch event.Name {
	case "SessionStart":
		signal.Kind = plugins.SessionStarted
	case "UserPromptSubmit":
		signal.Kind = plugins.TurnStarted
		signal.Prompt = event.Prompt
	case "Stop":
		signal.Kind = plugins.TurnEnded
		signal.Continued = event.Continued
		signal.Outcome = plugins.Outcome{Ending: types.EndAnswered, Reply: event.Message}
	case "StopFailure":
		if failed == nil {
			return plugins.Signal{}, false
		}
		signal.Kind, signal.Outcome = plugins.TurnEnded, failed(event.Error, event.Message)
	default:
		return plugins.Signal{}, false
	}
	return signal, true
}
