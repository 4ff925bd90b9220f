//go:build e2e

package e2e

import (
	"maps"
	"path/filepath"
	"testing"

	"crux/internal/connector/recon"
)

func TestReconOfClaudeCodeAndCodexBehindAProviderOrAGateway(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		connector, file, settings string
		env                       map[string]string
		signedOut                 bool
	}{
		{connector: "claudecode", env: map[string]string{"CLAUDE_CODE_USE_BEDROCK": "1"}},
		{connector: "claudecode", env: map[string]string{"CLAUDE_CODE_USE_BEDROCK": "0"}, signedOut: true},
		{connector: "claudecode", file: ".claude/settings.json", settings: `{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}`},
		{connector: "claudecode", file: ".claude/remote-settings.json", settings: `{"apiKeyHelper": "/bin/key"}`},
		{connector: "claudecode", file: "../shop/.claude/settings.local.json", settings: `{"env": {"ANTHROPIC_AUTH_TOKEN": "t"}}`},
		{connector: "codex", file: ".codex/config.toml", settings: `model_provider = "amazon-bedrock"`},
		{connector: "codex", file: ".codex/config.toml", settings: "model_provider = 'p'\n[model_providers.p]\nrequires_openai_auth = true", signedOut: true},
	} {
		tm := newTeam(t, "agents: {}")
		for _, program := range []string{"claude", "codex"} {
			tm.stubProgram(program, "")
		}
		maps.Copy(tm.env, test.env)
		if test.file != "" {
			tm.write(filepath.Join(tm.home, test.file), test.settings)
		}
		if decode[recon.Result](tm, "recon", test.connector).Authenticated == test.signedOut {
			t.Errorf("%+v: recon says the opposite", test)
		}
	}
}
