package api

import (
	"strings"

	"crux/pkg/types"
)

// FindAgent returns the agent with a name, or the only one with a role. It is for callers that cannot
// ask the supervisor: a node serves only the status, and a hub knows no more of an offline node.
func (t Team) FindAgent(address string) (Agent, error) {
	var names []string
	var inRole []Agent
	for _, agent := range t.Agents {
		if agent.Name == address {
			return agent, nil
		}
		names = append(names, agent.Name)
		if agent.Role == address {
			inRole = append(inRole, agent)
		}
	}
	if len(inRole) == 1 {
		return inRole[0], nil
	}
	return Agent{}, types.Invalidf("no agent is named %q; the team has: %s", address, strings.Join(names, ", "))
}
