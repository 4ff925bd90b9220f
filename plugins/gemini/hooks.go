package gemini

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"crux/plugins"
	"crux/plugins/internal/kit"
)

// scriptStart is the start of each hook's script.
const scriptStart = `# A Gemini CLI that the agent itself has started is not the agent.
[ -z "$GEMINI_CLI" ] || exit 0
`

// hookScript records every event, and reminds the agent of its open work when the conversation
// has lost that. Gemini CLI drops what a hook prints on /clear and /compress. It also forgets a
// turn whose tool was refused, which is the only turn with no AfterAgent. In those cases a
// marker file postpones the reminder to the next prompt.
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

// guardScript ends the hook's script for an agent with a sandbox.
const guardScript = `case $event in
*'"hook_event_name":"SessionStart"'* | *'"hook_event_name":"BeforeTool"'*) printf %%s "$event" | %s ;;
esac
`

// addHookScript makes the hooks in the project's settings report to launch.Hook and ask launch.Guard.
// With neither, they run `true`.
func addHookScript(env map[string]string, launch plugins.LaunchContext) error {
	env[hookVariable] = "true"
	if launch.Hook == nil && launch.Guard == nil {
		return nil
	}
	marker := kit.ShellQuote([]string{filepath.Join(launch.Dir, "gemini-recall")})
	text := fmt.Sprintf(hookScript, marker, cmp.Or(kit.ShellQuote(launch.Recall), "true"), cmp.Or(kit.ShellQuote(launch.Hook), "true"))
	if launch.Guard != nil {
		text += fmt.Sprintf(guardScript, kit.ShellQuote(launch.Guard))
	}
	script, err := writeFile(launch, "gemini-hook.sh", text)
	env[hookVariable] = kit.ShellQuote([]string{"/bin/sh", script})
	return err
}

// ReadHook parses the payload that Gemini CLI passes to a hook.
func (Plugin) ReadHook(payload []byte) (plugins.Signal, bool) {
	event := kit.ParseJSON(payload)
	switch event.Get("hook_event_name").Str {
	case "SessionStart":
		return plugins.Signal{Kind: plugins.SessionStarted, Session: hookSession(event)}, true
	case "BeforeAgent":
		return plugins.Signal{Kind: plugins.TurnStarted, Session: hookSession(event), Prompt: event.Get("prompt").Str}, true
	case "AfterAgent":
		if outcome, ended := hookOutcome(event); ended {
			continued := event.Get("stop_hook_active").Bool()
			return plugins.Signal{Kind: plugins.TurnEnded, Session: hookSession(event), Outcome: outcome, Continued: continued}, true
		}
	case "BeforeTool":
		return plugins.Signal{Kind: plugins.ToolStarted, Tool: toolCall(event)}, true
	case "AfterTool":
		return plugins.Signal{Kind: plugins.ToolEnded, Tool: toolCall(event)}, true
	case "Notification":
		call := requestedCall(event.Get("details"))
		if event.Get("notification_type").Str == "ToolPermission" && call.Subject != "" {
			call.IsConfinable = true
			return plugins.Signal{Kind: plugins.PermissionRequested, Tool: call}, true
		}
	}
	return plugins.Signal{}, false
}

// hookSession prefers the session in the transcript. After a change of model the hooks name a new
// session, although the transcript stays the same.
func hookSession(event gjson.Result) string {
	return cmp.Or(sessionOf(event.Get("transcript_path").Str), event.Get("session_id").Str)
}

// hookOutcome reads from the transcript how the turn ended. The event itself looks the same after
// an error or an interrupt, and repeats pieces of a streamed reply.
func hookOutcome(event gjson.Result) (plugins.Outcome, bool) {
	end := event.Get("timestamp").Time()
	records := readRecords(event.Get("transcript_path").Str, false)
	records = slices.DeleteFunc(records, func(r record) bool { return r.Timestamp.After(end) })
	for i, r := range slices.Backward(records) {
		if r.isPrompt() {
			return outcomeOf(records[i+1:])
		}
	}
	return plugins.Outcome{}, false
}

func toolCall(event gjson.Result) plugins.ToolCall {
	return plugins.ToolCall{
		Name:    event.Get("tool_name").Str,
		Subject: kit.ToolSubject(event.Get("tool_input")),
		Failed:  event.Get("tool_response.error").IsObject(),
	}
}

// requestedCall returns the call that a notification asks about. It has no subject for a
// question or an MCP tool, whose input the notification leaves out.
func requestedCall(details gjson.Result) plugins.ToolCall {
	kind := details.Get("type").Str
	switch {
	case kind == "exec":
		return plugins.ToolCall{Name: "run_shell_command", Subject: details.Get("command").Str}
	case kind == "edit" && strings.HasPrefix(details.Get("title").Str, "Confirm Write"):
		return plugins.ToolCall{Name: "write_file", Subject: details.Get("filePath").Str}
	case kind == "edit":
		return plugins.ToolCall{Name: "replace", Subject: details.Get("filePath").Str}
	}
	return plugins.ToolCall{}
}
