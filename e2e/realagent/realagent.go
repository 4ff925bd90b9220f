// Package realagent sets up the pinned real agents to run against a mock API,
// isolated from the settings, keys and sessions of whoever runs the tests.
//
// Each agent has a file with one function, such as Claude, that prepares a home for it. package.json pins the versions.
package realagent

import (
	"maps"
	"os"
	"path/filepath"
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
