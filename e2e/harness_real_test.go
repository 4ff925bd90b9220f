//go:build e2e && agents

package e2e

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
)

// agentKind is a real agent, with the ways in which it differs from the others.
type agentKind struct {
	plugin  string
	prepare func(home, url string, projects ...string) (realagent.Agent, error)
	// interrupt holds the keys that stop a turn, and allow those that pick "yes, once" in a permission dialog.
	interrupt, allow []string
	// provider goes before a model's name, for an agent that serves several.
	provider string
	// dropsFailedPrompt is true if the agent drops a prompt that its API refused, so that crux sends it again.
	dropsFailedPrompt bool
	// needsShortLines is true if the agent freezes for minutes on one line of 100 KB.
	needsShortLines bool
}

// agentKinds are the agents that the conformance suite runs.
var agentKinds []agentKind

func registerKind(k agentKind) agentKind {
	agentKinds = append(agentKinds, k)
	return k
}

// realTeam is a team whose real agents talk to a mock of their models.
type realTeam struct {
	*team
	model *mockapi.Server
}

// newRealTeam creates a team with real agents, and marks the test as parallel. It runs crux without the race detector,
// which would add half to the test's cost. The mixed team and the lead teams turn it on, and together cover every adapter.
func newRealTeam(t *testing.T, config string, members ...agentKind) realTeam {
	t.Helper()
	t.Parallel()
	return withModel(newTeam(t, config), members...)
}

func withModel(plain *team, members ...agentKind) realTeam {
	plain.Helper()
	tm := realTeam{plain, mockapi.Start()}
	tm.Cleanup(tm.model.Close)
	tm.daemon = cruxBinary
	tm.install(members...)
	return tm
}

// isUntuned reports whether the agents run without realagent's Tune, as in `make newest` and with -thorough.
func isUntuned() bool { return *thorough || os.Getenv(realagent.AgentsDirVariable) != "" }

// install sets agents up in the team's home, to use its mock model.
func (tm realTeam) install(members ...agentKind) {
	tm.Helper()
	for _, member := range members {
		agent, err := member.prepare(tm.home, tm.model.URL, tm.root)
		must(tm, err)
		if !isUntuned() {
			agent.Tune()
		}
		maps.Copy(tm.env, agent.Env)
	}
}

// disableAnimations turns off OpenCode's animations, which take a quarter of a core. OpenCode's own tests keep them.
func (tm realTeam) disableAnimations() {
	if !isUntuned() && tm.env["OPENCODE_MODELS_PATH"] != "" {
		tm.write(filepath.Join(tm.home, ".local", "state", "opencode", "kv.json"), `{"animations_enabled": false}`)
	}
}

func startReal(t *testing.T, k agentKind, config string) realTeam {
	t.Helper()
	tm := newRealTeam(t, config, k)
	tm.crux("up")
	return tm
}

// request waits for the model's first request whose newest text contains part.
func (tm realTeam) request(part string) mockapi.Request {
	tm.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	request, err := tm.model.Wait(ctx, mockapi.Containing(part))
	must(tm, err)
	return request
}

// countRequests counts the model's requests whose newest text contains part.
func (tm realTeam) countRequests(part string) int {
	return len(slices.DeleteFunc(tm.model.Requests(), func(r mockapi.Request) bool { return !mockapi.Containing(part)(r) }))
}

func (tm realTeam) exists(name string) bool {
	_, err := os.Stat(filepath.Join(tm.root, name))
	return err == nil
}

func historyContains(request mockapi.Request, part string) bool {
	return slices.ContainsFunc(request.History, func(entry mockapi.Entry) bool { return strings.Contains(entry.Text, part) })
}
