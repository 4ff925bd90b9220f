package kit

import (
	"encoding/json"

	"crux/pkg/types"
	"crux/plugins"
)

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
	}
	if json.Unmarshal(payload, &event) != nil || event.Subagent != "" {
		return plugins.Signal{}, false
	}
	signal := plugins.Signal{Session: event.Session}
	switch event.Name {
	case "SessionStart":
		signal.Kind = plugins.SessionStarted
	case "UserPromptSubmit":
		signal.Kind, signal.Prompt = plugins.TurnStarted, event.Prompt
	case "Stop":
		signal.Kind, signal.Continued = plugins.TurnEnded, event.Continued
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
