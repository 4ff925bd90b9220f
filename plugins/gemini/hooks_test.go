package gemini

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"crux/plugins"
)

// shell runs a command in the agent's folder, and returns what it prints.
func (s *testEnv) shell(command, input string, env ...string) string {
	s.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Stdin, cmd.Env = s.cfg.Workdir, strings.NewReader(input), append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home}, env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestReadHook(t *testing.T) {
	const tool, asks = `"tool_name":"run_shell_command","tool_input":{"command":"a\nb","description":"d"}`, `"Notification","notification_type":"ToolPermission","details":`
	shell := plugins.ToolCall{Name: "run_shell_command", Subject: "a\nb"}
	requested := plugins.ToolCall{Name: shell.Name, Subject: shell.Subject, IsConfinable: true}
	failed := plugins.ToolCall{Name: shell.Name, Subject: shell.Subject, Failed: true}
	for event, want := range map[string]plugins.Signal{
		`"SessionStart","session_id":"s"`:                                     {Kind: plugins.SessionStarted, Session: "s"},
		`"BeforeAgent","session_id":"s","prompt":"hi"`:                        {Kind: plugins.TurnStarted, Session: "s", Prompt: "hi"},
		`"AfterAgent","prompt_response":"half"`:                               {},
		`"BeforeTool",` + tool:                                                {Kind: plugins.ToolStarted, Tool: shell},
		`"AfterTool",` + tool + `,"tool_response":{"llmContent":"ok"}`:        {Kind: plugins.ToolEnded, Tool: shell},
		`"AfterTool",` + tool + `,"tool_response":{"error":{"message":"no"}}`: {Kind: plugins.ToolEnded, Tool: failed},
		asks + `{"type":"exec","command":"a\nb","rootCommand":"a"}`:           {Kind: plugins.PermissionRequested, Tool: requested},
		asks + `{"type":"edit","title":"Confirm Write: b","filePath":"/a/b"}`: {Kind: plugins.PermissionRequested, Tool: plugins.ToolCall{Name: "write_file", Subject: "/a/b", IsConfinable: true}},
		asks + `{"type":"ask_user","title":"Ask User"}`:                       {},
		`"PreCompress"`: {},
		`{`:             {},
	} {
		got, ok := New().ReadHook([]byte(`{"hook_event_name":` + event + `}`))
		if !reflect.DeepEqual(got, want) || ok != (want.Kind != "") {
			t.Errorf("%s: %+v, %v", event, got, ok)
		}
	}
}

func TestHookRecallsWhereWorkIsLost(t *testing.T) {
	s := newTestEnv(t)
	log := filepath.Join(s.home, "log")
	s.context.Hook, s.context.Recall = []string{"sh", "-c", `cat >> "$0"`, log}, []string{"echo", "work"}
	hook := s.launch().Env[hookVariable]
	run := func(payload string, env ...string) bool { return s.shell(hook, payload, env...) == "work\n" }
	const before, after = `"BeforeAgent"`, `"AfterAgent"`
	var all string
	for i, step := range []struct {
		event   string
		recalls bool
	}{
		{`"SessionStart","source":"startup"`, true}, {before, false}, {after, false},
		{`"SessionStart","source":"clear"`, false}, {before, true}, {after, false},
		{`"PreCompress"`, false}, {before, true}, {after, false},
		{before, false}, {`"BeforeTool"`, false}, {`"Notification"`, false}, {before, true}, // a refused tool
	} {
		payload := `{"hook_event_name":` + step.event + `}`
		all += payload
		if run(payload) != step.recalls {
			t.Errorf("step %d, %s: want a recall: %v", i, step.event, step.recalls)
		}
	}
	run(`{"from":"a nested agent"}`, "GEMINI_CLI=1")
	if got := s.read(log); got != all {
		t.Errorf("recorded %s; want %s", got, all)
	}
}

func TestInstructionsAreAddedWhereTheConversationLacksThem(t *testing.T) {
	s := newTestEnv(t)
	s.cfg.Instructions, s.context.Hook = "It's 100% `true`:\n$(stay) \\ text.", nil
	s.context.Tools = []string{"/bin/echo", "mcp"}
	command := s.launch()
	if flags := strings.Join(command.Args, " "); strings.Contains(flags, "--include-directories") {
		t.Errorf("a folder to trust in %s", flags)
	}
	added := func(lines ...string) string {
		payload := fmt.Sprintf(`{"transcript_path":%q,"prompt":"\"transcript_path\":\"x\""}`, s.transcript("10-00", thisSession, lines...))
		var output struct {
			HookSpecificOutput struct{ AdditionalContext string }
		}
		if out := s.shell(command.Env[instructionsVariable], payload); out != "" {
			s.must(json.Unmarshal([]byte(out), &output))
		}
		return output.HookSpecificOutput.AdditionalContext
	}
	text := added()
	s.contains(text, s.cfg.Instructions)
	served := strings.TrimPrefix(strings.TrimSpace(s.shell(command.Env[programVariable]+" mcp", "")), "mcp --instructions ")
	s.contains(s.read(served), text)

	given := prompt(1, text)
	for name, c := range map[string]struct {
		lines []string
		lacks bool
	}{
		"given":          {[]string{given, reply(2, "ok"), `{"$set":{"lastUpdated":"now"}}`}, false},
		"kept in a copy": {[]string{`{"$set":{"messages":[` + given + `]}}`}, false},
		"taken back":     {[]string{given, `{"$set":{"messages":[]}}`}, true},
		"rewound":        {[]string{given, `{"$rewindTo":"1"}`}, true},
	} {
		if lacks := added(c.lines...) != ""; lacks != c.lacks {
			t.Errorf("%s: added %v", name, lacks)
		}
	}
	command = s.launch()
	if added(given) == "" {
		t.Error("a new launch relies on what the last one gave")
	}
}
