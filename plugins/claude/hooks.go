package claude

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// hookEvents are the events that ReadHook understands. None fires on an interrupt.
var hookEvents = []string{
	"SessionStart", "UserPromptSubmit", "Stop", "StopFailure",
	"PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest",
}

// ReadHook parses the payload that Claude Code passes to a hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	event := kit.ParseJSON(payload)
	signal, ok := kit.ReadHook(event, errorOutcome)
	switch signal.Kind {
	case plugins.TurnStarted:
		source := event.Get("source").Str
		isTyped := source == "" || source == "user"
		signal.Unprompted = !isTyped || notification().MatchString(signal.Prompt)
	case plugins.PermissionRequested:
		// Only Claude Code's own checks come with suggestions. A rule or a hook of the user's that asks has none.
		isOwnCheck := event.Get("permission_suggestions").Exists()
		signal.Tool.IsConfinable = isOwnCheck && slices.Contains(slices.Concat(commandTools, editTools), signal.Tool.Name)
	case plugins.ToolEnded:
		result := event.Get("tool_response")
		signal.Tool.Detached = result.Get("isAsync").Type == gjson.True || result.Get("backgroundTaskId").Str != ""
	case plugins.TurnEnded:
		if signal.Outcome.Ending == types.EndAnswered {
			signal.Outcome = completeReply(signal.Outcome, event.Get("transcript_path").Str, event.Get("prompt_id").Str)
		}
		for _, task := range event.Get("background_tasks").Array() {
			kind := task.Get("type").Str
			signal.Background = append(signal.Background, plugins.BackgroundTask{
				ID:          task.Get("id").Str,
				Description: task.Get("description").Str,
				Endless:     kind != "subagent" && kind != "workflow",
			})
		}
	}
	return signal, ok
}

// notification matches the prompts with which Claude Code tells its model that background work has ended.
var notification = kit.Pattern(`^(?:<task-notification>|(?i:(?:\d+ )?background agents?\b.* stopped by the user))`)

// errorOutcome interprets an error from a hook or a transcript, which give its kind and its
// text.
func errorOutcome(kind, text string) plugins.Outcome {
	outcome := plugins.Outcome{Ending: types.EndFailed, Error: cmp.Or(text, kind)}
	switch kind {
	case "rate_limit":
		outcome.Ending = types.EndLimited
	case "server_error", "overloaded":
		outcome.Ending = types.EndUnreachable
	case "unknown", "":
		outcome.Ending = classifyError(text)
	}
	return outcome
}
