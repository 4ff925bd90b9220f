package acp

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
	"crux/pkg/types"
	"crux/plugins/opencode"
)

// openCodePermissionEnv returns the variables that make OpenCode ask for permissions, which by
// default it does in no mode. They are only set for `plugin: acp`, whose command may be any
// agent: a connector's script sets up its own agent. Subagents are denied, since OpenCode never
// passes their requests on, and the turn would hang.
func openCodePermissionEnv(settings session.Settings) []string {
	switch {
	case len(settings.Command) == 0:
		return nil
	case settings.Permission == types.PermissionReadonly:
		return []string{`OPENCODE_PERMISSION={"bash":"ask","edit":"ask","task":"deny"}`}
	case settings.Permission == types.PermissionStandard:
		return []string{`OPENCODE_PERMISSION={"bash":"ask","task":"deny"}`}
	}
	return nil
}

// bridgeCrashPattern matches the error of a bridge (a program that speaks ACP for another agent)
// whose agent has died. The error then quotes that agent's stderr, however old it is.
var bridgeCrashPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(Claude Code|Codex) process (has )?(exited|terminated)\b`)
})

// codexOutOfTokens is in the error that Codex sends for an answer that hit the token limit.
// Codex reports that as a broken stream.
const codexOutOfTokens = "Incomplete response returned, reason: max_output_tokens"

const openCodeName = "OpenCode"

// openCodeCut returns why OpenCode's answer was cut short, if it was. Its ACP server ends such
// a turn like any other, so only its database tells. The adapter is the one reader of that.
func (a *Agent) openCodeCut(began time.Time) types.Cut {
	if a.info.AgentInfo.Name != openCodeName {
		return ""
	}
	outcome, _ := opencode.New().TurnSince(string(a.sessionID), began, a.getenv)
	return outcome.Cut
}

// keepsOpenCodeAgent reports whether to leave OpenCode in its mode. Its modes are its agents,
// which the user may have defined, and its permission rules make it ask in any of them.
func (a *Agent) keepsOpenCodeAgent(mode string) bool {
	return a.info.AgentInfo.Name == openCodeName &&
		a.settings.Permission != types.PermissionReadonly &&
		!slices.Contains(answerOnlyModes, mode)
}

// toolTimeout is longer than any of crux's tools takes.
const toolTimeout = 2 * time.Minute

const claudeName = "@agentclientprotocol/claude-agent-acp"

// claudeToolsMeta returns crux's MCP server as an option of Claude Code's, or nil for another agent.
// Given the server through ACP, Claude Code would begin a turn before it has connected to it.
func (a *Agent) claudeToolsMeta() sdk.Meta {
	tools := a.settings.Tools
	if a.info.AgentInfo.Name != claudeName || len(tools) == 0 {
		return nil
	}
	env := map[string]string{}
	for _, name := range a.settings.Identity {
		env[name] = "${" + name + ":-}" // not the value, since this ends up in a command line
	}
	server := map[string]any{
		"type": "stdio", "command": tools[0], "args": tools[1:], "env": env,
		"alwaysLoad": true, "timeout": toolTimeout.Milliseconds(),
	}
	options := map[string]any{"mcpServers": map[string]any{serverName: server}}
	encoded, _ := json.Marshal(map[string]any{"options": options}) // plain data always encodes
	return sdk.Meta{"claudeCode": encoded}
}

const codexConfigVariable = "CODEX_CONFIG"

// withCodexTools adds crux's MCP server to the config that codex-acp 2 reads from its environment,
// and prefers to the session's. Codex hides deferred tools from the model, and ACP has no way to
// say that these must not be deferred. This too is only for `plugin: acp`.
func withCodexTools(env []string, settings session.Settings) []string {
	if len(settings.Command) == 0 || len(settings.Tools) == 0 {
		return env
	}
	if env == nil {
		env = os.Environ()
	}
	var config map[string]any
	if json.Unmarshal([]byte(cmp.Or(lookupEnv(env, codexConfigVariable), "{}")), &config) != nil || config == nil {
		return env // the bridge will say what is wrong with it
	}
	config["mcp_servers."+serverName] = map[string]any{
		"command": settings.Tools[0], "args": settings.Tools[1:], "env_vars": append([]string{}, settings.Identity...),
		"omit_tools_from": []string{"deferred"}, "required": true, "tool_timeout_sec": toolTimeout.Seconds(),
	}
	text, _ := json.Marshal(config) // it came from JSON
	return append(slices.Clone(env), codexConfigVariable+"="+string(text))
}

const geminiName = "gemini-cli"

func (a *Agent) geminiDir() string {
	return filepath.Join(cmp.Or(a.getenv("GEMINI_CLI_HOME"), a.getenv("HOME")), ".gemini")
}

// hasGeminiLogin reports whether the agent is Gemini CLI, and the user has chosen how it signs in.
// It asks for a sign-in whenever that method fails, as with no network. Given another method,
// it would delete the user's stored login.
func (a *Agent) hasGeminiLogin() bool {
	if a.info.AgentInfo.Name != geminiName {
		return false
	}
	user, _ := os.ReadFile(filepath.Join(a.geminiDir(), "settings.json"))
	project, _ := os.ReadFile(filepath.Join(a.settings.Dir, ".gemini", "settings.json"))
	return regexp.MustCompile(`"selectedType"\s*:\s*"[^"]`).Match(append(user, project...))
}

// protectGeminiSession renames the file of a session that began in the current minute.
// Before Gemini CLI loads a session, it starts an empty one with the same id, in a file that
// is named after the minute. That would overwrite the conversation.
func (a *Agent) protectGeminiSession(id string, now time.Time) {
	if a.info.AgentInfo.Name != geminiName || len(id) < 8 {
		return
	}
	store := filepath.Join(a.geminiDir(), "tmp")
	minute := "session-" + now.UTC().Format("2006-01-02T15-04")
	ending := "-" + id[:8] + ".jsonl"
	files, _ := fs.Glob(os.DirFS(store), "*/chats/"+minute+ending)
	for _, file := range files {
		path := filepath.Join(store, file)
		// Unlike a rename, a link replaces nothing.
		if os.Link(path, filepath.Join(filepath.Dir(path), minute+"-00"+ending)) == nil {
			_ = os.Remove(path)
		}
	}
}
