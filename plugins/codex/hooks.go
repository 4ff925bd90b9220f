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

// hookKeys maps each event that crux records to its spelling in a hook's id and hash.
var hookKeys = map[string]string{
	"SessionStart": "session_start", "UserPromptSubmit": "user_prompt_submit", "Stop": "stop",
	"PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use", "PermissionRequest": "permission_request",
}

// addHook adds a hook to those from the agent's args; Codex itself adds the ones in its files.
// Codex runs a hook only if the hook's hash is marked as trusted, so addHook marks it. The
// user's hooks get no more trust than they had.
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

// hash computes a hook's hash as Codex does.
func hash(hook table) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(sortedJSON(hook))))
}

// sortedJSON encodes a value as compact JSON, with sorted keys and without HTML escapes.
func sortedJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // all values are plain, or come from JSON
	return strings.TrimSpace(text.String())
}

// ReadHook parses the payload that Codex passes to a hook. No hook fires when a turn ends in an
// error, or when a patch or an MCP tool fails. SessionStart fires only with the first prompt.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	event := kit.ParseJSON(payload)
	signal, ok := kit.ReadHook(event, nil)
	if signal.Tool.Name != "" {
		signal.Tool.Subject = toolSubject(event)
	}
	return signal, ok
}
