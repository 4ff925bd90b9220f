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

// hookKeys gives the name of each event that crux records, as it is spelt in a hook's id and hash.
var hookKeys = map[string]string{
	"SessionStart": "session_start", "UserPromptSubmit": "user_prompt_submit", "Stop": "stop",
	"PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use", "PermissionRequest": "permission_request",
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

// hash is Codex's.
func hash(hook table) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(sortedJSON(hook))))
}

// sortedJSON is compact, and escapes no more than it must.
func sortedJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // all values are plain, or come from JSON
	return strings.TrimSpace(text.String())
}

// ReadHook understands what Codex passes to a hook. None fires when a turn ends in an
// error, or a patch or an MCP tool fails, and SessionStart waits for the first prompt.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	signal, ok := kit.ReadHook(payload, nil)
	if signal.Tool.Name != "" {
		signal.Tool.Subject = toolSubject(payload)
	}
	return signal, ok
}
