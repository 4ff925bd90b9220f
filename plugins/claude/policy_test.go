package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// withFiles returns an environment in which the folders etc, profiles and user hold
// Claude Code's managed settings, the profiles of macOS, and the user's settings.
func withFiles(t *testing.T, files, env map[string]string) func(string) string {
	root, policy, profiles := t.TempDir(), policyDir, profileDir
	t.Cleanup(func() { policyDir, profileDir = policy, profiles })
	policyDir, profileDir = filepath.Join(root, "etc"), filepath.Join(root, "profiles")
	for name, content := range files {
		writeFile(t, filepath.Join(root, name), content)
	}
	return func(name string) string {
		if name == "CLAUDE_CONFIG_DIR" {
			return filepath.Join(root, "user")
		}
		return env[name]
	}
}

func TestAReaderInAWorktreeHasTheCheckoutsLocalRules(t *testing.T) {
	checkout, worktree := t.TempDir(), t.TempDir()
	writeFile(t, filepath.Join(worktree, ".git"), "gitdir: "+checkout+"/.git/worktrees/dev\n")
	writeFile(t, filepath.Join(checkout, ".claude", "settings.local.json"), `{"permissions": {"allow": ["Bash(make:*)"]}}`)
	s, err := readSetup(types.AgentConfig{Workdir: worktree, Permission: types.PermissionReadonly}, withFiles(t, nil, nil))
	if err != nil || s.shellRisk() != "a Bash rule" {
		t.Errorf("got the risk %q, and %v", s.shellRisk(), err)
	}
}

func TestLaunchKeepsToAPolicy(t *testing.T) {
	type files = map[string]string
	managed := func(content string) files { return files{"etc/managed-settings.json": content} }
	const sideload, noShell = `{"disableSideloadFlags": true}`, "EnterWorktree,Bash,Monitor"
	const readonly = types.PermissionReadonly
	for name, test := range map[string]struct {
		files           files
		tier            types.Permission
		noFlag, noTools bool
		arg, noticeText string
	}{
		"none":            {tier: readonly},
		"managed servers": {files: files{"etc/managed-mcp.json": "{}"}, noFlag: true, noTools: true, noticeText: "managed-mcp.json"},
		"crux among them": {files: files{"etc/managed-mcp.json": `{"mcpServers": {"crux": {}}}`}, noFlag: true},
		"a drop-in":       {files: files{"etc/managed-settings.d/10-a.json": sideload}, noFlag: true, noTools: true, noticeText: "disableSideloadFlags"},
		"a later drop-in": {files: files{"etc/managed-settings.json": sideload, "etc/managed-settings.d/a.json": `{"disableSideloadFlags": false}`}},
		"not drop-ins":    {files: files{"etc/managed-settings.d/.a.json": sideload, "etc/managed-settings.d/a.json.bak": sideload}},
		"from the server": {files: files{"user/remote-settings.json": sideload}, noFlag: true, noTools: true, noticeText: "disableSideloadFlags"},
		"not managed":     {files: files{"user/settings.json": sideload}},
		"a profile": {
			files:  files{"profiles/com.anthropic.claudecode.plist": `<plist version="1.0"><dict><key>disableSideloadFlags</key><true/></dict></plist>`},
			noFlag: true, noTools: true, noticeText: "disableSideloadFlags",
		},
		"denied":          {files: managed(`{"deniedMcpServers": [{"serverName": "crux"}]}`), noFlag: true, noTools: true, noticeText: "deniedMcpServers"},
		"none allowed":    {files: managed(`{"allowedMcpServers": []}`), noFlag: true, noTools: true, noticeText: "allowedMcpServers"},
		"allowed by name": {files: managed(`{"allowedMcpServers": [{"serverName": "crux"}]}`)},
		"by its command":  {files: managed(`{"allowedMcpServers": [{"serverCommand": ["/bin/crux", "mcp"]}]}`)},
		"by another command": {
			files:  managed(`{"allowedMcpServers": [{"serverName": "crux"}, {"serverCommand": ["other"]}]}`),
			noFlag: true, noTools: true, noticeText: "allowedMcpServers",
		},
		"managed hooks": {files: managed(`{"allowManagedHooksOnly": true}`), noticeText: "allowManagedHooksOnly"},
		"plugins' only": {files: managed(`{"strictPluginOnlyCustomization": ["hooks"]}`), noticeText: "strictPluginOnlyCustomization"},
		"no hooks":      {files: files{"user/settings.json": `{"disableAllHooks": true}`}, noticeText: "disableAllHooks"},
		"managed rules": {files: managed(`{"allowManagedPermissionRulesOnly": true}`), tier: types.PermissionElevated, noticeText: "without approval: mcp__crux, Bash;"},
		"with ours":     {files: managed(`{"allowManagedPermissionRulesOnly": true, "permissions": {"allow": ["mcp__crux"]}}`)},
		"no bypass": {
			files: managed(`{"permissions": {"disableBypassPermissionsMode": "disable"}}`), tier: types.PermissionAutonomous,
			arg: "acceptEdits --allowedTools=Bash --disallowedTools=AskUserQuestion", noticeText: "the agent is elevated",
		},
		"a managed rule":  {files: managed(`{"permissions": {"allow": ["Bash(make:*)"]}}`), tier: readonly, arg: noShell, noticeText: "a Bash rule"},
		"a hook":          {files: managed(`{"hooks": {"PreToolUse": [{"matcher": "*"}]}}`), tier: readonly, arg: noShell, noticeText: "a hook"},
		"a hook on edits": {files: managed(`{"hooks": {"PreToolUse": [{"matcher": "Edit|Write"}]}}`), tier: readonly},
		"a helper":        {files: managed(`{"policyHelper": {"path": "/bin/policy"}}`), tier: readonly, arg: noShell, noticeText: "cannot read"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := types.AgentConfig{Permission: test.tier, Workdir: "/"}
			getenv := withFiles(t, test.files, nil)
			command, err := New().Launch(cfg, plugins.LaunchContext{Dir: t.TempDir(), Tools: []string{"/bin/crux", "mcp"}, Getenv: getenv})
			if err != nil {
				t.Fatal(err)
			}
			args := strings.Join(command.Args, " ")
			if kit.HasFlag(command.Args, "--mcp-config") == test.noFlag || command.NoTools != test.noTools ||
				!strings.Contains(args, test.arg) || strings.Contains(args, noShell) != (test.arg == noShell) {
				t.Errorf("no tools: %t, arguments %s", command.NoTools, args)
			}
			if !strings.Contains(command.Notice, test.noticeText) || (command.Notice == "") != (test.noticeText == "") {
				t.Errorf("the notice is %q, want %q in it", command.Notice, test.noticeText)
			}
			if advice := strings.Join(New().Advise(cfg, getenv), "\n"); !strings.Contains(advice, test.noticeText) {
				t.Errorf("the advice is %q, want %q in it", advice, test.noticeText)
			}
		})
	}
}

func TestARuleByCommandSeesTheInstalledProgram(t *testing.T) {
	installed, _ := os.Executable()
	for rules, want := range map[string]string{
		`{"allowedMcpServers": [{"serverName": "crux"}]}`:                  "/kept/crux",
		`{"allowedMcpServers": [{"serverCommand": ["/bin/crux", "mcp"]}]}`: installed,
		`{"deniedMcpServers": [{"serverCommand": ["/bin/crux", "mcp"]}]}`:  installed,
	} {
		if got := ToolsProgram(types.AgentConfig{Workdir: "/"}, withFiles(t, map[string]string{"etc/managed-settings.json": rules}, nil), "/kept/crux"); got != want {
			t.Errorf("%s: got %s", rules, got)
		}
	}
}

func TestAdviseLeavesAGatewaysTokenAlone(t *testing.T) {
	for settings, advised := range map[string]bool{
		`{}`: true,
		`{"env": {"ANTHROPIC_BASE_URL": "https://api.anthropic.com"}}`: true,
		`{"env": {"CLAUDE_CODE_USE_VERTEX": "0"}}`:                     true,
		`{"env": {"ANTHROPIC_BASE_URL": "https://llm.example.com"}}`:   false,
		`{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}`:                      false,
		`{"env": {"CLAUDE_CODE_USE_FOUNDRY": "true"}}`:                 false,
		`{"apiKeyHelper": "/bin/key"}`:                                 false,
	} {
		getenv := withFiles(t, map[string]string{"user/settings.json": settings}, map[string]string{"ANTHROPIC_AUTH_TOKEN": "token"})
		if advice := New().Advise(types.AgentConfig{}, getenv); (len(advice) > 0) != advised {
			t.Errorf("%s: advice %q", settings, advice)
		}
	}
	getenv := withFiles(t, nil, map[string]string{"ANTHROPIC_AUTH_TOKEN": "token", "ANTHROPIC_BASE_URL": "http://localhost:4000"})
	if advice := New().Advise(types.AgentConfig{}, getenv); len(advice) > 0 {
		t.Errorf("with a gateway in the environment: advice %q", advice)
	}
}
