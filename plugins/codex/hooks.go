package codex

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// hookTimeout is in seconds. It is Codex's default, and part of a hook's hash.
const hookTimeout = 600

// hookKeys gives each event's name as it is spelt in a hook's id and hash.
var hookKeys = map[string]string{
	"SessionStart": "session_start", "UserPromptSubmit": "user_prompt_submit", "Stop": "stop", "PermissionRequest": "permission_request",
}

// addHook adds a hook to those in the agent's args; Codex itself adds the ones in
// files. It runs a hook only if its hash is on record, so each of crux's comes
// with its own, and the user's are trusted no more than they were.
func addHook(hooks table, event, matcher string, argv []string) {
	if len(argv) == 0 {
		return
	}
	group := table{"hooks": []table{{"type": "command", "command": kit.ShellQuote(argv), "timeout": hookTimeout, "async": false}}}
	if matcher != "" {
		group["matcher"] = matcher
	}
	groups, _ := hooks[event].([]any)
	hooks[event] = append(groups, group)

	hashed := table{"event_name": hookKeys[event]}
	maps.Copy(hashed, group)
	id := fmt.Sprintf("/<session-flags>/config.toml:%s:%d:0", hookKeys[event], len(groups))
	section(hooks, "state")[id] = table{"trusted_hash": hash(hashed)}
}

// hash is Codex's: SHA-256 of compact JSON with sorted keys.
func hash(hook table) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(hook) // strings and numbers always encode
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.TrimSpace(text.String()))))
}

// ReadHook understands what Codex passes to a hook. None fires when a turn ends
// in an error, and SessionStart waits for the first prompt.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	var event struct {
		Name      string `json:"hook_event_name"`
		Session   string `json:"session_id"`
		Subagent  string `json:"agent_id"`
		Prompt    string `json:"prompt"`
		Message   string `json:"last_assistant_message"`
		Continued bool   `json:"stop_hook_active"`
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
	default:
		return plugins.Signal{}, false
	}
	return signal, true
}
