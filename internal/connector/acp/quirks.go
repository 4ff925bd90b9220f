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

// openCodePermissionEnv makes OpenCode ask, which by itself it does in no mode. They
// are for a plain command, which may hide any agent; a connector knows its own.
// A subagent's request is never passed on, and would hold the turn for ever.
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

// bridgeCrashPattern matches how a bridge says that the agent behind it has died. The
// error goes on with that agent's standard error, however old.
var bridgeCrashPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(Claude Code|Codex) process (has )?(exited|terminated)\b`)
})

// codexOutOfTokens is in Codex's error for a cut answer, which it calls a broken stream.
const codexOutOfTokens = "Incomplete response returned, reason: max_output_tokens"

const openCodeName = "OpenCode"

// openCodeCut asks OpenCode's store about the turn that began at the given time, as its
// server ends a cut answer like a whole one.
func (a *Agent) openCodeCut(began time.Time) types.Cut {
	if a.info.AgentInfo.Name != openCodeName {
		return ""
	}
	outcome, _ := opencode.New().TurnSince(string(a.sessionID), began, a.getenv)
	return outcome.Cut
}

// keepsOpenCodeAgent reports a mode that is one of OpenCode's agents, which may be the
// user's own. Rules make it ask, in any of them.
func (a *Agent) keepsOpenCodeAgent(mode string) bool {
	return a.info.AgentInfo.Name == openCodeName && a.settings.Permission != types.PermissionReadonly && !slices.Contains(answerOnlyModes, mode)
}

// toolTimeout is longer than any of crux's tools takes.
const toolTimeout = 2 * time.Minute

const claudeName = "@agentclientprotocol/claude-agent-acp"

// claudeToolsMeta gives crux's server in Claude Code's own terms, or nil for another agent.
// It would begin a turn before a server that it has by ACP is connected.
func (a *Agent) claudeToolsMeta() sdk.Meta {
	tools := a.settings.Tools
	if a.info.AgentInfo.Name != claudeName || len(tools) == 0 {
		return nil
	}
	env := map[string]string{}
	for _, name := range a.settings.Identity {
		env[name] = "${" + name + ":-}" // by name, as this ends up in a command line
	}
	server := map[string]any{
		"type": "stdio", "command": tools[0], "args": tools[1:], "env": env,
		"alwaysLoad": true, "timeout": toolTimeout.Milliseconds(),
	}
	options, _ := json.Marshal(map[string]any{"options": map[string]any{"mcpServers": map[string]any{serverName: server}}}) // all plain
	return sdk.Meta{"claudeCode": options}
}

const codexConfigVariable = "CODEX_CONFIG"

// withCodexTools adds crux's server to the config that codex-acp 2 takes from its
// environment, and prefers to the session's. ACP has no way to say that the tools must not
// be deferred, which hides them from the model. It too is for a plain command.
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

// hasGeminiLogin reports that the user has chosen how Gemini CLI signs in. It
// asks for a sign-in whenever that way fails, as with no network, and would
// delete their stored login on being given another.
func (a *Agent) hasGeminiLogin() bool {
	if a.info.AgentInfo.Name != geminiName {
		return false
	}
	user, _ := os.ReadFile(filepath.Join(a.geminiDir(), "settings.json"))
	project, _ := os.ReadFile(filepath.Join(a.settings.Dir, ".gemini", "settings.json"))
	return regexp.MustCompile(`"selectedType"\s*:\s*"[^"]`).Match(append(user, project...))
}

// protectGeminiSession renames the file of a session that began in this minute.
// Before Gemini CLI loads a session it starts an empty one of the same id, in a
// file named after the minute, and that would wipe the conversation.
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
