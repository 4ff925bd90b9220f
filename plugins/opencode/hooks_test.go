package opencode

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

func TestReadHook(t *testing.T) {
	s := newStore(t)
	s.add("s", prompt("first"), answer("Old."), prompt("second"), answer("New."), prompt("third"))
	ended := func(since int, more string) string {
		return fmt.Sprintf(`{"event": "turn_ended", "session": "s", "store": %q, "since": %d%s}`, storePath(s.getenv), since, more)
	}
	for payload, want := range map[string]plugins.Signal{
		`{"event": "turn_started", "session": "s", "prompt": "hi"}`: {Kind: plugins.TurnStarted, Session: "s", Prompt: "hi"},
		ended(30, `, "background": [{"id": "b", "description": "look"}]`): {
			Kind: plugins.TurnEnded, Session: "s", Outcome: plugins.Outcome{Ending: types.EndAnswered, Reply: "New."},
			Background: []plugins.BackgroundTask{{ID: "b", Description: "look"}},
		},
		ended(50, ""): {},
		ended(50, `, "error": {"name": "UnknownError", "data": {"message": "Model not found"}}`): {
			Kind: plugins.TurnEnded, Session: "s", Outcome: plugins.Outcome{Ending: types.EndFailed, Error: "Model not found"},
		},
		`{"event": "permission_requested", "id": "c", "tool": "bash", "input": {"command": "a\nb"}}`: {
			Kind: plugins.PermissionRequested, Tool: plugins.ToolCall{ID: "c", Name: "bash", Subject: "a\nb"},
		},
		`{"event": "tool_started", "tool": "write", "input": {"filePath": "/a", "content": "text"}}`: {
			Kind: plugins.ToolStarted, Tool: plugins.ToolCall{Name: "write", Subject: "/a"},
		},
		`{"event": "tool_ended", "tool": "db_drop", "input": {"table":"t"}, "failed": true}`: {
			Kind: plugins.ToolEnded, Tool: plugins.ToolCall{Name: "db_drop", Subject: `{"table":"t"}`, Failed: true},
		},
		`{"event": "other"}`: {},
		`{`:                  {},
	} {
		if got, ok := New().ReadHook([]byte(payload)); !reflect.DeepEqual(got, want) || ok != (want.Kind != "") {
			t.Errorf("%s: %+v, %v", payload, got, ok)
		}
	}
}

func TestThePluginIsPassedOnlyWhereItDisplacesNothing(t *testing.T) {
	launch := plugins.LaunchContext{Dir: t.TempDir(), Hook: []string{"/opt/crux", "hook"}, Getenv: environment()}
	command, config := mustLaunch(t, types.AgentConfig{Env: map[string]string{configVariable: "{}"}}, launch)
	filed, _ := os.ReadFile(command.Env[tuiFiles.variable])
	if !strings.Contains(string(filed), `"hook":["/opt/crux","hook"]`) || config.get("plugin") != nil {
		t.Errorf("the interface's config is %s, and the server's plugins are %s", filed, config.get("plugin"))
	}
	launch.Getenv = environment(tuiFiles.variable, "/mine.json")
	command, _ = mustLaunch(t, types.AgentConfig{}, launch)
	if command.Env[tuiFiles.variable] != "" || command.Notice == "" {
		t.Errorf("with a file of the user's: %+v", command)
	}
	launch.Getenv, launch.Hook = environment(), nil
	command, _ = mustLaunch(t, types.AgentConfig{}, launch)
	if command.Env[tuiFiles.variable] != "" {
		t.Errorf("without hooks: %+v", command)
	}
}
