//go:build e2e && agents

package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"crux/e2e/realagent"
)

func BenchmarkScanOfRealAgents(b *testing.B) {
	tm := newTeam(b, "agents: {}")
	api := httptest.NewServer(http.NotFoundHandler())
	defer api.Close()
	var pinned string
	for _, seed := range []func(string, string, ...string) (realagent.Agent, error){realagent.Claude, realagent.Codex, realagent.Gemini, realagent.OpenCode} {
		agent, err := seed(tm.home, api.URL)
		must(b, err)
		maps.Copy(tm.env, agent.Env)
		pinned = filepath.Dir(agent.Binary)
	}
	tm.confine(filepath.Join(tm.home, "bin"), "node")
	tm.env["PATH"] += ":" + pinned
	scanBesideVersions(b, tm, 4)
}
