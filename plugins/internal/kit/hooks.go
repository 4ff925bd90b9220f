package kit

import (
	"cmp"

	"github.com/tidwall/gjson"

	"crux/pkg/types"
	"crux/plugins"
)

var toolEvents = map[string]plugins.SignalKind{
	"PreToolUse":         plugins.ToolStarted,
	"PostToolUse":        plugins.ToolEnded,
	"PostToolUseFailure": plugins.ToolEnded,
	"PermissionRequest":  plugins.PermissionRequested,
}

// ToolSubject returns ToolCall.Subject for a tool's input: its command, its file, or else the
// whole input.
func ToolSubject(input gjson.Result) string {
	return cmp.Or(input.Get("command").Str, input.Get("file_path").Str, input.Raw)
}

// ReadHook reads a hook's payload in the format that Claude Code and Codex share. errorOutcome
// interprets the error of a StopFailure event, and is nil for an agent without that event.
func ReadHook(event gjson.Result, errorOutcome func(kind, text string) plugins.Outcome) (plugins.Signal, bool) {
	name := event.Get("hook_event_name").Str
	if kind, ok := toolEvents[name]; ok {
		return plugins.Signal{Kind: kind, Tool: plugins.ToolCall{
			ID:      event.Get("tool_use_id").Str,
			Name:    event.Get("tool_name").Str,
			Subject: ToolSubject(event.Get("tool_input")),
			Failed:  name == "PostToolUseFailure",
		}}, true
	}
	// A subagent's tool calls count as the agent's, but its turns do not.
	if event.Get("agent_id").Str != "" {
		return plugins.Signal{}, false
	}
	signal := plugins.Signal{Session: event.Get("session_id").Str}
	message := event.Get("last_assistant_message").Str
	switch {
	case name == "SessionStart":
		signal.Kind = plugins.SessionStarted
	case name == "UserPromptSubmit":
		signal.Kind = plugins.TurnStarted
		signal.Prompt = event.Get("prompt").Str
	case name == "Stop":
		signal.Kind = plugins.TurnEnded
		signal.Continued = event.Get("stop_hook_active").Bool()
		signal.Outcome = plugins.Outcome{Ending: types.EndAnswered, Reply: message}
	case name == "StopFailure" && errorOutcome != nil:
		signal.Kind = plugins.TurnEnded
		signal.Outcome = errorOutcome(event.Get("error").Str, message)
	default:
		return plugins.Signal{}, false
	}
	return signal, true
}
