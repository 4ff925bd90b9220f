// Package realagent sets up the pinned real agents to run against a mock API,
// isolated from the settings, keys and sessions of whoever runs the tests.
//
// Each agent has a file with one function, such as Claude, that prepares a home for it. package.json pins the versions.
package realagent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// newAgent returns an agent with the environment that every agent gets, and the variables in extra.
func newAgent(binary, home, url string, extra map[string]string) Agent {
	env := map[string]string{
		"HOME": home,
		"PATH": filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"LANG": "C.UTF-8",
		"TZ":   "UTC",
		"TERM": "xterm-256color",
		// Requests for any other host go to the mock, which is not a proxy and refuses them.
		"HTTPS_PROXY": url,
		"NO_PROXY":    "127.0.0.1",
	}
	maps.Copy(env, extra)
	return Agent{Binary: binary, Env: env}
}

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

// AgentsDirVariable names an environment variable that picks another folder of agents under .tools, such as "newest".
const AgentsDirVariable = "CRUX_TEST_AGENTS"

// find looks for a pinned agent in the .tools of the working directory and its parents, then of this file's.
// It never falls back on PATH, where the user's own agent is.
func find(name string) (string, error) {
	return findIn(cmp.Or(os.Getenv(AgentsDirVariable), "agents"), name)
}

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
