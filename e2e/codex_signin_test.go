//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"crux/internal/connector/recon"
)

func TestCodexWithAnotherProviderIsSignedIn(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {}")
	tm.stubProgram("codex", "echo codex-cli 0.169.0")
	tm.env["GATEWAY_KEY"] = "dummy"
	const gateway = "model_provider = 'gateway'\n[model_providers.gateway]\n"
	for config, want := range map[string]bool{
		"":                                       false,
		"cli_auth_credentials_store = 'keyring'": true,
		"cli_auth_credentials_store = 'auto'":    true,
		"cli_auth_credentials_store = 'file'":    false,
		"model_provider = 'ollama'":              true,
		"model_provider = 'amazon-bedrock'":      true,
		gateway + "auth.command = 'token'":       true,
		gateway + "env_key = 'GATEWAY_KEY'":      true,
		gateway + "env_key = 'NO_SUCH_KEY'":      false,
		gateway + "requires_openai_auth = true":  false,
	} {
		tm.write(filepath.Join(tm.home, ".codex", "config.toml"), config)
		if got := decode[recon.Result](tm, "recon", "codex").Authenticated; got != want {
			t.Errorf("%s: got %t", config, got)
		}
	}
}
