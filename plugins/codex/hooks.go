package codex

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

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
	return kit.ReadHook(payload, nil)
}
