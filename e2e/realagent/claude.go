package realagent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

const dummyKey = "sk-ant-not-a-real-key-for-the-mock-only"

// Agent is a real agent with a throwaway home.
type Agent struct {
	// Binary is the program; its folder comes first in Env's PATH.
	Binary string
	// Env is the whole environment. Add nothing of the caller's own to it.
	Env map[string]string
}

// Environ returns Env in the form that os/exec takes.
func (a Agent) Environ() []string {
	var environ []string
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		environ = append(environ, name+"="+a.Env[name])
	}
	return environ
}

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

// UseSubscription replaces Claude Code's API key with a dummy subscription token.
// Only then does it show the reset time of a usage limit.
func (a Agent) Subscribe() {
	delete(a.Env, "ANTHROPIC_API_KEY")
	a.Env["CLAUDE_CODE_OAUTH_TOKEN"] = dummyKey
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

// AgentsDirVariable names an environment variable that picks another folder of agents under .tools, such as "newest".
const SetVariable = "CRUX_TEST_AGENTS"

// find looks for a pinned agent in the .tools of the working directory and its parents, then of this file's.
// It never falls back on PATH, where the user's own agent is.
func find(name string) (string, error) { return findIn(cmp.Or(os.Getenv(SetVariable), "agents"), name) }

// Tool returns a pinned program that the tests' projects use, such as pnpm.
func Tool(name string) (string, error) { return findIn("projects", name) }

func findIn(set, name string) (string, error) {
	workdir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{workdir, filepath.Dir(source)} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			binary := filepath.Join(dir, ".tools", set, "node_modules", ".bin", name)
			if _, err := os.Stat(binary); err == nil {
				return binary, nil
			}
		}
	}
	return "", fmt.Errorf("%s: not installed under .tools; `make test` installs it", name)
}
