package realagent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// openCodeConfig points OpenCode's bundled Anthropic provider at the mock, and disables the others.
const openCodeConfig = `{
  "$schema": "https://opencode.ai/config.json",
  "autoupdate": false,
  "share": "disabled",
  "enabled_providers": ["mock"],
  "model": "mock/claude-sonnet-4-5",
  "small_model": "mock/claude-haiku-4-5",
  "provider": {"mock": {
    "npm": "@ai-sdk/anthropic",
    "options": {"baseURL": "%s/v1", "apiKey": "not-a-real-key"},
    "models": {"claude-sonnet-4-5": {"name": "Sonnet"}, "claude-haiku-4-5": {"name": "Haiku"}}
  }}
}`

// OpenCode prepares the pinned OpenCode to use the API at url, with the models of
// openCodeConfig. It has no first-run dialog for a project.
func OpenCode(home, url string, _ ...string) (Agent, error) {
	binary, err := find("opencode")
	if err != nil {
		return Agent{}, err
	}
	dir := filepath.Join(home, ".config", "opencode")
	catalogue := filepath.Join(dir, "no-models.json")
	err = errors.Join(
		os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "opencode.json"), fmt.Appendf(nil, openCodeConfig, url), 0o600),
		os.WriteFile(catalogue, []byte("{}"), 0o600),
	)
	if err != nil {
		return Agent{}, fmt.Errorf("seed a home for OpenCode: %w", err)
	}
	return newAgent(binary, home, url, map[string]string{
		"HTTP_PROXY": url,
		// At every start, OpenCode tries to install its plugin library.
		"npm_config_offline":  "true",
		"npm_config_registry": url,

		// Its own catalogue of every provider's models takes seconds to load.
		"OPENCODE_MODELS_PATH": catalogue,

		"OPENCODE_DISABLE_AUTOUPDATE":      "1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD":    "1",
		"OPENCODE_DISABLE_MODELS_FETCH":    "1",
	}), nil
}
