package codex

import (
	"reflect"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

func TestReadHook(t *testing.T) {
	tool := func(kind plugins.SignalKind, id, name, subject string) plugins.Signal {
		return plugins.Signal{Kind: kind, Tool: plugins.ToolCall{ID: id, Name: name, Subject: subject}}
	}
	const patch = `*** Begin Patch\n*** Update File: b\n*** Move to: a\n@@\n-x\n+*** Add File: no\n*** Delete File: /etc/c\n*** End Patch`
	for _, test := range []struct {
		fields string
		want   plugins.Signal
	}{
		{`"SessionStart"`, plugins.Signal{Kind: plugins.SessionStarted, Session: "s"}},
		{`"UserPromptSubmit", "prompt": "hi"`, plugins.Signal{Kind: plugins.TurnStarted, Session: "s", Prompt: "hi"}},
		{`"Stop", "last_assistant_message": "ho", "stop_hook_active": true`, plugins.Signal{
			Kind: plugins.TurnEnded, Session: "s", Continued: true, Outcome: plugins.Outcome{Ending: types.EndAnswered, Reply: "ho"},
		}},
		{`"UserPromptSubmit", "agent_id": "child"`, plugins.Signal{}},
		{`broken`, plugins.Signal{}},
		{
			`"PermissionRequest", "agent_id": "child", "tool_name": "Bash", "tool_input": {"command": "make\nmake test", "description": "why"}`,
			tool(plugins.PermissionRequested, "", "Bash", "make\nmake test"),
		},
		{
			`"PreToolUse", "tool_use_id": "exec-1", "tool_name": "apply_patch", "tool_input": {"command": "` + patch + `"}`,
			tool(plugins.ToolStarted, "exec-1", "apply_patch", "/etc/c\n/shop/a\n/shop/b"),
		},
		{
			`"PostToolUse", "tool_use_id": "call_1", "tool_name": "mcp__ssh__run", "tool_input": {"pid": 12345678901234567890, "command": "a<b"}`,
			tool(plugins.ToolEnded, "call_1", "mcp__ssh__run", `{"command":"a<b","pid":12345678901234567890}`),
		},
	} {
		got, ok := New().ReadHook([]byte(`{"session_id": "s", "cwd": "/shop", "hook_event_name": ` + test.fields + "}"))
		if !reflect.DeepEqual(got, test.want) || ok != (test.want.Kind != "") {
			t.Errorf("%s: got %+v, %v", test.fields, got, ok)
		}
	}
}
