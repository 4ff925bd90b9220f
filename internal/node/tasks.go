package node

import (
	"crux/internal/link"
	"crux/pkg/types"
)

func (n *node) serveTasks(*link.Link) {}

func (n *node) workdir(agent types.AgentConfig) (string, error) { return agent.Workdir, nil }
