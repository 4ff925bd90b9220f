package pane

import (
	"os"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// RecordToolsListed records for an agent's runner that the agent has loaded crux's tools.
func RecordToolsListed(p project.Project, agent string) {
	_ = os.WriteFile(agentPath(p, agent, toolsFile), nil, 0o600) // without it, the runner waits for its timeout
}

// HasTools reports whether an agent has loaded crux's tools since its launch.
func HasTools(p project.Project, agent string) bool {
	return fileutil.Exists(agentPath(p, agent, toolsFile))
}

// awaitsTools reports whether a starting agent has yet to load crux's tools. An agent
// without a token, as in `crux try`, gets none.
func (r *Runner) awaitsTools() bool {
	return r.agent.ExpectsTools() && r.spec.Env[project.TokenVariable] != "" && !HasTools(r.host.Project, r.spec.Agent.Name)
}
