package acpserver

import (
	"slices"

	"crux/internal/api"
	"crux/pkg/types"
)

// DefaultAddress returns whom an editor talks to if it names nobody: the orchestrator, or the team's
// only agent. It returns "" if there is neither.
func DefaultAddress(agents []api.Agent) string {
	const orchestrator = "orchestrator"
	switch {
	case slices.ContainsFunc(agents, func(agent api.Agent) bool { return agent.Role == orchestrator }):
		return orchestrator
	case len(agents) == 1:
		return agents[0].Name
	}
	return ""
}

// FoldersOf returns the project's folder, and then the workdirs of the local agents with a name or a role.
func FoldersOf(root string, agents []types.AgentConfig, address string) []string {
	folders := []string{root}
	for _, agent := range agents {
		if agent.Node == "" && (agent.Name == address || agent.Role == address) {
			folders = append(folders, agent.Workdir)
		}
	}
	return folders
}
