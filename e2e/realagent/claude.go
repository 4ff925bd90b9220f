package realagent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const dummyKey = "sk-ant-not-a-real-key-for-the-mock-only"

// Claude prepares the pinned Claude Code to use the API at url, with a home in
// which it shows no first-run dialog for the given project folders.
func Claude(home, url string, projects ...string) (Agent, error) {
	binary, err := find("claude")
	if err != nil {
		return Agent{}, err
	}
	if err := seedClaude(home, projects); err != nil {
		return Agent{}, fmt.Errorf("seed a home for Claude Code: %w", err)
	}
	return newAgent(binary, home, url, map[string]string{
		"ANTHROPIC_API_KEY":  dummyKey,
		"ANTHROPIC_BASE_URL": url,

		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"DISABLE_AUTOUPDATER":                      "1",
		"DISABLE_ERROR_REPORTING":                  "1",
		"DISABLE_TELEMETRY":                        "1",
		// The agents view starts a daemon that would outlive the test.
		"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
	}), nil
}

func seedClaude(home string, projects []string) error {
	trusted := map[string]any{}
	for _, project := range projects {
		// Claude Code knows a folder by its real path, and /tmp is a link on macOS.
		resolved, err := filepath.EvalSymlinks(project)
		if err != nil {
			return err
		}
		trusted[resolved] = map[string]bool{"hasTrustDialogAccepted": true}
	}
	state, err := json.Marshal(map[string]any{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  map[string][]string{"approved": {dummyKey[len(dummyKey)-20:]}},
		"projects":               trusted,
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(home, ".claude"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, ".claude.json"), state, 0o600)
}

// UseSubscription replaces Claude Code's API key with a dummy subscription token.
// Only then does it show the reset time of a usage limit.
func (a Agent) UseSubscription() {
	delete(a.Env, "ANTHROPIC_API_KEY")
	a.Env["CLAUDE_CODE_OAUTH_TOKEN"] = dummyKey
}
