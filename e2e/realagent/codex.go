package realagent

import (
	"fmt"
	"os"
	"path/filepath"
)

// codexConfig is a format that takes the API's address. Test projects are in the temporary
// folder, so the sandbox must not leave that folder writable, as it does by default.
const codexConfig = `model = "gpt-6-astra"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {daemon_auto_start = false, in_app_updates = false, plugins = false, remote_plugin = false, apps = false}
sandbox_workspace_write = {exclude_slash_tmp = true, exclude_tmpdir_env_var = true}

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`

// Codex prepares the pinned Codex CLI to use the API at url, with a home in
// which it shows no first-run dialog for the given project folders.
func Codex(home, url string, projects ...string) (Agent, error) {
	binary, err := find("codex")
	if err != nil {
		return Agent{}, err
	}
	if err := seedCodex(filepath.Join(home, ".codex"), url, projects); err != nil {
		return Agent{}, fmt.Errorf("seed a home for Codex: %w", err)
	}
	return newAgent(binary, home, url, map[string]string{"MOCK_API_KEY": "not-a-real-key"}), nil
}

func seedCodex(dir, url string, projects []string) error {
	config := fmt.Sprintf(codexConfig, url)
	for _, project := range projects {
		resolved, err := filepath.EvalSymlinks(project)
		if err != nil {
			return err
		}
		config += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", resolved)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "config.toml"), []byte(config), 0o600)
}
