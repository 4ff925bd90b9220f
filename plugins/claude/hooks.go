package claude

import (
	"cmp"
	"encoding/json"

	"crux/pkg/types"
	"crux/plugins"
)

// hookEvents are the events that ReadHook understands. None fires on an interrupt.
var hookEvents = []string{"SessionStart", "UserPromptSubmit", "Stop", "StopFailure"}

// ReadHook understands what Claude Code passes to a hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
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
		signal.Kind, signal.Outcome = plugins.TurnEnded, failed(event.Error, event.Message)
	default:
		return plugins.Signal{}, false
	}
	return signal, true
}

// failed reads an error as hooks and transcripts give it: a kind, and the words shown.
func failed(kind, text string) plugins.Outcome {
	outcome := plugins.Outcome{Ending: types.EndFailed, Error: cmp.Or(text, kind)}
	switch kind {
	case "rate_limit":
		outcome.Ending = types.EndLimited
	case "server_error", "overloaded":
		outcome.Ending = types.EndUnreachable
	case "unknown", "":
		outcome.Ending = failure(text)
	}
	return outcome
}
