//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/connector/recon"
)

const (
	fixtureSecret = "hush-hush-0123456789"
	fixtureSkill  = "---\nname: tidy\ndescription: >\n  Tidies\n  up\n---\nText\n"
	fixtureServer = `{"command": "serve", "env": {"TOKEN": "$SECRET"}}`
)

// fixtureHomes each hold a session a1 in the project ~/.old, and the skills tidy
// and git:sync. $HOME and $SECRET are filled in.
var fixtureHomes = []struct {
	connector, program string
	// env moves the agent's folder.
	env, files      map[string]string
	signIn, signed  string
	config, servers string
}{{
	connector: "claudecode", program: "claude", env: map[string]string{"CLAUDE_CONFIG_DIR": "moved"},
	files: map[string]string{
		"moved/.claude.json": `{"mcpServers": {"user": ` + fixtureServer + `}, "projects": {"$HOME/.old": {
			"mcpServers": {"local": ` + fixtureServer + `}, "disabledMcpServers": ["local"]}}}`,
		"moved/projects/-old/a1.jsonl":      `{"type":"queue-operation"}` + "\n" + `{"cwd":"$HOME/.old"}`,
		"moved/skills/tidy/SKILL.md":        fixtureSkill,
		".old/.claude/commands/git/sync.md": "Sync",
		".old/.claude/settings.local.json":  `{"disabledMcpjsonServers": ["off"]}`,
		".old/.mcp.json":                    `{"mcpServers": {"off": ` + fixtureServer + `}}`,
	},
	signIn: "moved/.credentials.json", signed: `{"claudeAiOauth": {"accessToken": "$SECRET"}}`,
	config: "moved/.claude.json .old/.claude/settings.local.json .old/.mcp.json", servers: "user:true local:false off:false",
}, {
	connector: "codex", program: "codex", env: map[string]string{"CODEX_HOME": "moved"},
	files: map[string]string{
		"moved/config.toml": "[mcp_servers.user]\ncommand = 'serve'\nenv = {TOKEN = '$SECRET'}\n",
		"moved/sessions/2026/01/02/rollout-2026-01-02T03-04-05-a1.jsonl": `{"payload":{"cwd":"$HOME/.old"}}`,
		"moved/prompts/git/sync.md":                                      "Sync",
		".agents/skills/tidy/SKILL.md":                                   fixtureSkill,
		".old/.codex/config.toml":                                        "[mcp_servers.off]\nurl = 'https://example.com'\nenabled = false\n",
	},
	signIn: "moved/auth.json", signed: `{"OPENAI_API_KEY": "$SECRET"}`,
	config: "moved/config.toml .old/.codex/config.toml", servers: "user:true off:false",
}, {
	connector: "gemini", program: "gemini", env: map[string]string{"GEMINI_CLI_HOME": "moved"},
	files: map[string]string{
		"moved/.gemini/settings.json":                   `{"mcpServers": {"user": ` + fixtureServer + `}, "mcp": {"excluded": ["off"]}}`,
		"moved/.gemini/tmp/old/.project_root":           "$HOME/.old",
		"moved/.gemini/tmp/old/chats/session-1-a.jsonl": `{"sessionId":"a1"}` + "\n" + `{"id":"1","type":"user"}`,
		"moved/.gemini/tmp/old/chats/session-2-b.jsonl": `{"sessionId":"without a turn"}`,
		"moved/.gemini/commands/git/sync.toml":          "prompt = 'Sync'",
		".old/.gemini/skills/tidy/SKILL.md":             fixtureSkill,
		".old/.gemini/settings.json":                    `{"mcpServers": {"off": {"httpUrl": "https://example.com"}}}`,
	},
	signIn: "moved/.gemini/.env", signed: "GEMINI_API_KEY=$SECRET",
	config: "moved/.gemini/settings.json .old/.gemini/settings.json", servers: "user:true off:false",
}, {
	connector: "opencode", program: "opencode", env: map[string]string{"XDG_CONFIG_HOME": "moved", "XDG_DATA_HOME": "data"},
	files: map[string]string{
		"moved/opencode/opencode.json":        `{"mcp": {"user": {"type": "local", "command": ["serve"], "environment": {"TOKEN": "$SECRET"}}}}`,
		"moved/opencode/skills/tidy/SKILL.md": fixtureSkill,
		"data/opencode/opencode.db":           `[{"id": "a1", "project": "$HOME/.old", "modified": 1}]`,
		".old/.opencode/commands/git/sync.md": "Sync",
		".old/opencode.jsonc":                 `{"mcp": {"off": {"type": "remote", "url": "https://example.com", "enabled": false}}}`,
	},
	signIn: "data/opencode/auth.json", signed: `{"openai": {"key": "$SECRET"}}`,
	config: "moved/opencode/opencode.json .old/opencode.jsonc", servers: "user:true off:false",
}, {
	connector: "cursor", program: "cursor-agent", env: map[string]string{"CURSOR_CONFIG_DIR": "moved"},
	files: map[string]string{
		"moved/cli-config.json":             "{}",
		"moved/acp-sessions/a1/meta.json":   `{"cwd": "$HOME/.old"}`,
		".cursor/mcp.json":                  `{"mcpServers": {"user": ` + fixtureServer + `}}`,
		".cursor/skills/tidy/SKILL.md":      fixtureSkill,
		".old/.cursor/commands/git/sync.md": "Sync",
	},
	signIn: "moved/cli-config.json", signed: `{"authInfo": {"userId": 1}}`,
	config: "moved/cli-config.json .cursor/mcp.json", servers: "user:true",
}}

func joined[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, " ")
}

func TestBuiltInReconReadsAHome(t *testing.T) {
	t.Parallel()
	for _, home := range fixtureHomes {
		t.Run(home.connector, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, "agents: {}")
			tm.stubProgram(home.program, `[ "$1" = db ] && cat opencode.db`)
			fill := strings.NewReplacer("$HOME", tm.home, "$SECRET", fixtureSecret).Replace
			for name, dir := range home.env {
				tm.env[name] = filepath.Join(tm.home, dir)
			}
			for path, content := range home.files {
				tm.write(filepath.Join(tm.home, path), fill(content))
			}

			found := decode[recon.Result](tm, "recon", home.connector)
			equal(t, found.Authenticated, false)
			equal(t, strings.Join(found.Notes, "\n"), "")
			equal(t, joined(found.Config, func(c recon.Config) string { return strings.TrimPrefix(c.Path, tm.home+"/") }), home.config)
			equal(t, joined(found.Tools.MCPServers, func(s recon.Server) string { return fmt.Sprint(s.Name, ":", s.Enabled) }), home.servers)
			equal(t, joined(found.Sessions, func(s recon.Session) string { return s.ID + " in " + s.Project }), fill("a1 in $HOME/.old"))
			equal(t, slices.Contains(found.ProjectPaths, fill("$HOME/.old")), true)
			slices.SortFunc(found.Tools.Skills, func(a, b recon.Tool) int { return strings.Compare(a.Name, b.Name) })
			equal(t, joined(found.Tools.Skills, func(s recon.Tool) string { return s.Name + "=" + s.Description }), "git:sync= tidy=Tidies up")

			tm.write(filepath.Join(tm.home, home.signIn), fill(home.signed))
			out := tm.crux("recon", home.connector, "--json")
			equal(t, unmarshal[recon.Result](tm, out).Authenticated, true)
			equal(t, strings.Contains(out, fixtureSecret), false)
		})
	}
}

func TestSemanticReconOfClaudeCodeAddsTheToolsInTranscripts(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {}")
	tm.stubProgram("claude", `echo '{"type": "result", "subtype": "success", "result": "- Read"}'`)
	tm.write(filepath.Join(tm.home, ".claude/projects/-old/a1.jsonl"),
		`{"message":{"content":[{"input":{"name":"no tool"},"name":"Bash","type":"tool_use"},{"type":"tool_use","name":"Read"}]}}`)
	found := decode[recon.Result](tm, "recon", "claudecode", "--semantic")
	equal(t, joined(found.Tools.InternalTools, func(tool recon.Tool) string { return tool.Name }), "Read Bash")
}

func TestCursorConnectorAgainstAStandIn(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {}")
	tm.stubProgram("cursor-agent", fmt.Sprintf(`echo "$*" >>%q; exec %q`, filepath.Join(tm.logs, "args"), acpBinary()))

	replies := tm.chat("cursor", "say one", "recall")
	equal(t, replies[0], "one")
	contains(t, replies[1], "say one")
	equal(t, tm.crux("ask", "cursor", "--permission", "readonly", "ask edit file"), "reject")
	tm.mustFail(1, "Upgrade your plan", "ask", "cursor", "--permission", "autonomous", "say Upgrade your plan to continue")

	args, err := os.ReadFile(filepath.Join(tm.logs, "args"))
	must(t, err)
	equal(t, string(args), "acp\n--mode ask acp\n--force acp\n")
}

func TestOpenCodeConnectorLetsNoSubagentAsk(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {}")
	tm.stubProgram("opencode", fmt.Sprintf("exec %q", acpBinary()))
	tm.write(filepath.Join(tm.home, ".opencode", "opencode.json"), `{"permission": {"bash": {"rm *": "deny"}}}`)
	type scope struct{ Permission map[string]map[string]string }
	config := unmarshal[struct {
		scope
		Agent map[string]scope
	}](tm, tm.crux("ask", "opencode", "--permission", "standard", "env OPENCODE_CONFIG_CONTENT"))
	equal(t, fmt.Sprint(config.Agent["build"].Permission["bash *"]), "map[*:ask rm *:deny]")
	for _, unheard := range []scope{config.scope, config.Agent["general"], config.Agent["explore"]} {
		equal(t, unheard.Permission["bash *"]["*"], "deny")
		equal(t, strings.Contains(fmt.Sprint(unheard), ":ask"), false)
	}
}

// chat holds one session, and returns its replies.
func (tm *team) chat(connector string, prompts ...string) (replies []string) {
	tm.Helper()
	out := tm.mustSucceed(tm.start(strings.Join(prompts, "\n")+"\n", cruxBinary, "chat", connector, "--json")(), "chat")
	for line := range strings.Lines(out) {
		replies = append(replies, unmarshal[struct{ Reply string }](tm, line).Reply)
	}
	return replies
}
