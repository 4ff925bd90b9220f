package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crux/plugins"
	"crux/plugins/internal/kit"
)

// scriptStart opens each hook's script.
const scriptStart = `# A Gemini CLI that the agent itself has started is not the agent.
[ -z "$GEMINI_CLI" ] || exit 0
`

// hookScript records every event, and recalls the agent's open work where it has
// lost it. Gemini CLI drops what a hook prints on /clear and /compress, and forgets
// a turn whose tool was refused, which is the one turn with no AfterAgent. In
// those cases a marker leaves the recall to the next prompt.
const hookScript = scriptStart + `event=$(cat)
marker=%s
recall() { printf %%s "$event" | %s; }
printf %%s "$event" | %s
case $event in
*'"hook_event_name":"SessionStart"'*'"source":"clear"'* | *'"hook_event_name":"PreCompress"'*) : >"$marker" ;;
*'"hook_event_name":"SessionStart"'*) rm -f "$marker"; recall ;;
*'"hook_event_name":"BeforeAgent"'*) [ ! -e "$marker" ] || recall; : >"$marker" ;;
*'"hook_event_name":"AfterAgent"'*) rm -f "$marker" ;;
esac
`

// addHookScript makes the hooks of crux's entry report to context.Hook, if there is one.
func addHookScript(env map[string]string, launch plugins.LaunchContext) error {
	env[hookVariable] = "true"
	if launch.Hook == nil {
		return nil
	}
	marker := kit.ShellQuote([]string{filepath.Join(launch.Dir, "gemini-recall")})
	recall := cmp.Or(kit.ShellQuote(launch.Recall), "true")
	script, err := writeFile(launch, "gemini-hook.sh", fmt.Sprintf(hookScript, marker, recall, kit.ShellQuote(launch.Hook)))
	env[hookVariable] = kit.ShellQuote([]string{"/bin/sh", script})
	return err
}

// hookEvent is what Gemini CLI passes to a hook.
type hookEvent struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Timestamp  time.Time
	Prompt     string
	Continued  bool `json:"stop_hook_active"`

	Tool     string                    `json:"tool_name"`
	Input    json.RawMessage           `json:"tool_input"`
	Response struct{ Error *struct{} } `json:"tool_response"`

	Notification string `json:"notification_type"`
	Details      struct{ Type, Title, Command, FilePath string }
}

// ReadHook understands what Gemini CLI passes to a hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	var event hookEvent
	if json.Unmarshal(payload, &event) != nil {
		return plugins.Signal{}, false
	}
	switch event.Name {
	case "SessionStart":
		return plugins.Signal{Kind: plugins.SessionStarted, Session: event.session()}, true
	case "BeforeAgent":
		return plugins.Signal{Kind: plugins.TurnStarted, Session: event.session(), Prompt: event.Prompt}, true
	case "AfterAgent":
		if outcome, ended := event.outcome(); ended {
			return plugins.Signal{Kind: plugins.TurnEnded, Session: event.session(), Outcome: outcome, Continued: event.Continued}, true
		}
	case "BeforeTool":
		return plugins.Signal{Kind: plugins.ToolStarted, Tool: event.call()}, true
	case "AfterTool":
		return plugins.Signal{Kind: plugins.ToolEnded, Tool: event.call()}, true
	case "Notification":
		if call := event.request(); event.Notification == "ToolPermission" && call.Subject != "" {
			return plugins.Signal{Kind: plugins.PermissionRequested, Tool: call}, true
		}
	}
	return plugins.Signal{}, false
}

// session goes by the transcript, which stays when a change of model makes the hooks name a new one.
func (e hookEvent) session() string { return cmp.Or(sessionOf(e.Transcript), e.Session) }

// outcome reads from the transcript how the turn ended. The event looks the same
// after an error or an interrupt, and repeats pieces of a streamed reply.
func (e hookEvent) outcome() (plugins.Outcome, bool) {
	records := slices.DeleteFunc(readRecords(e.Transcript, false), func(r record) bool { return r.Timestamp.After(e.Timestamp) })
	for i, r := range slices.Backward(records) {
		if r.isPrompt() {
			return outcomeOf(records[i+1:])
		}
	}
	return plugins.Outcome{}, false
}

func (e hookEvent) call() plugins.ToolCall {
	return plugins.ToolCall{Name: e.Tool, Subject: kit.ToolSubject(e.Input), Failed: e.Response.Error != nil}
}

// request returns the call that a notification asks about. It has no subject for a
// question or an MCP tool, whose input the notification leaves out.
func (e hookEvent) request() plugins.ToolCall {
	switch d := e.Details; {
	case d.Type == "exec":
		return plugins.ToolCall{Name: "run_shell_command", Subject: d.Command}
	case d.Type == "edit" && strings.HasPrefix(d.Title, "Confirm Write"):
		return plugins.ToolCall{Name: "write_file", Subject: d.FilePath}
	case d.Type == "edit":
		return plugins.ToolCall{Name: "replace", Subject: d.FilePath}
	}
	return plugins.ToolCall{}
}
