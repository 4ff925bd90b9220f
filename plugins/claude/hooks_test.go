package claude

import (
	"reflect"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

func TestHooksTellOfBackgroundWork(t *testing.T) {
	const submit = `{"hook_event_name": "UserPromptSubmit", `
	woken := func(prompt string) plugins.Signal {
		return plugins.Signal{Kind: plugins.TurnStarted, Prompt: prompt, Unprompted: true}
	}
	for payload, want := range map[string]plugins.Signal{
		submit + `"prompt": "see <task-notification>", "source": "user"}`:    {Kind: plugins.TurnStarted, Prompt: "see <task-notification>"},
		submit + `"prompt": "<task-notification>"}`:                          woken("<task-notification>"),
		submit + `"prompt": "check again", "source": "loop_wakeup"}`:         woken("check again"),
		submit + `"prompt": "2 background agents were stopped by the user"}`: woken("2 background agents were stopped by the user"),

		`{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": {"backgroundTaskId": "b1"}}`: {
			Kind: plugins.ToolEnded, Tool: plugins.ToolCall{Name: "Bash", Subject: "make", Detached: true},
		},
		`{"hook_event_name": "PostToolUse", "agent_id": "a1", "tool_name": "mcp__x", "tool_input": {"a":1}, "tool_response": ["text"]}`: {
			Kind: plugins.ToolEnded, Tool: plugins.ToolCall{Name: "mcp__x", Subject: `{"a":1}`},
		},
		`{"hook_event_name": "Stop", "last_assistant_message": "started", "background_tasks": [
			{"id": "a1", "type": "subagent", "description": "look"}, {"id": "b1", "type": "shell", "description": "serve"}]}`: {
			Kind: plugins.TurnEnded, Outcome: plugins.Outcome{Ending: types.EndAnswered, Reply: "started"},
			Background: []plugins.BackgroundTask{{ID: "a1", Description: "look"}, {ID: "b1", Description: "serve", Endless: true}},
		},
	} {
		if got, ok := New().ReadHook([]byte(payload)); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v; want %+v", payload, got, ok, want)
		}
	}
}

func TestReadHookIgnoresOthersEvents(t *testing.T) {
	for _, payload := range []string{
		`{"hook_event_name": "StopFailure", "agent_id": "a1", "error": "rate_limit"}`,
		`{"hook_event_name": "SubagentStop"}`,
		`{"hook_event_name": "Sto`,
	} {
		if signal, ok := New().ReadHook([]byte(payload)); ok {
			t.Errorf("%s is read as %+v", payload, signal)
		}
	}
}
