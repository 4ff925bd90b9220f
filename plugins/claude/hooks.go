package claude

import (
	"cmp"
	"encoding/json"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// hookEvents are the events that ReadHook understands. None fires on an interrupt.
var hookEvents = []string{
	"SessionStart", "UserPromptSubmit", "Stop", "StopFailure",
	"PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest",
}

// ReadHook understands what Claude Code passes to a hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	signal, ok := kit.ReadHook(payload, errorOutcome)
	var event struct {
		Source     string
		Transcript string                                   `json:"transcript_path"`
		PromptID   string                                   `json:"prompt_id"`
		Tasks      []struct{ ID, Type, Description string } `json:"background_tasks"`
		Result     struct {
			IsAsync          bool
			BackgroundTaskID string
		} `json:"tool_response"`
	}
	_ = json.Unmarshal(payload, &event) // a tool's result can have any shape
	switch signal.Kind {
	case plugins.TurnStarted:
		typed := event.Source == "" || event.Source == "user"
		signal.Unprompted = !typed || notification().MatchString(signal.Prompt)
	case plugins.ToolEnded:
		signal.Tool.Detached = event.Result.IsAsync || event.Result.BackgroundTaskID != ""
	case plugins.TurnEnded:
		if signal.Outcome.Ending == types.EndAnswered {
			signal.Outcome = completeReply(signal.Outcome, event.Transcript, event.PromptID)
		}
		for _, task := range event.Tasks {
			reports := task.Type == "subagent" || task.Type == "workflow"
			signal.Background = append(signal.Background, plugins.BackgroundTask{ID: task.ID, Description: task.Description, Endless: !reports})
		}
	}
	return signal, ok
}

// notification matches the prompts with which Claude Code tells its model that background work has ended.
var notification = kit.Pattern(`^(?:<task-notification>|(?i:(?:\d+ )?background agents?\b.* stopped by the user))`)

// errorOutcome reads an error as hooks and transcripts give it: a kind, and the words shown.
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
