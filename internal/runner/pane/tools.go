package pane

import (
	"os"
	"time"

	"crux/internal/project"
)

// toolsTimeout bounds the wait for crux's tools, since a policy can forbid an agent any MCP server.
const toolsTimeout = 15 * time.Second

func toolsFile(p project.Project, agent string) string {
	return p.State("agents", project.Key(agent), "tools-listed")
}

// ToolsListed tells an agent's runner that the agent has asked for crux's tools.
func ToolsListed(p project.Project, agent string) {
	_ = os.WriteFile(toolsFile(p, agent), nil, 0o600) // or else the runner waits out its patience
}

// HasTools reports that an agent has asked for crux's tools since its launch.
func HasTools(p project.Project, agent string) bool {
	_, err := os.Stat(toolsFile(p, agent))
	return err == nil
}

// AwaitsTools reports that a starting agent has yet to ask for the tools. Without
// a token, as in a trial, it has none to get.
func (r *Runner) toolsPending() bool {
	if r.HasStarted || !r.traits.LateTools || r.kinds.NoTools || r.spec.Env[project.TokenVariable] == "" {
		return false
	}
	return !HasTools(r.host.Project, r.config.Name)
}
