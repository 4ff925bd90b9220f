package api

import (
	"os"

	"crux/internal/project"
)

// MarkWaiting tells the calling agent's runner that the agent waits for its team, and so has not
// stalled, until done is called. It does nothing outside an agent.
func (c *Client) MarkWaiting() (done func()) {
	if c.Token == "" {
		return func() {}
	}
	return c.Project.MarkAgentWaiting(os.Getenv(project.AgentVariable))
}
