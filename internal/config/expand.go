package config

import (
	"maps"
	"regexp"

	"crux/pkg/types"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand returns the agent with ${VAR} replaced in a copy of its Env; $${ stands
// for a plain ${. It is apart from Load so that a Config holds no secrets.
func Expand(agent types.AgentConfig, getenv func(string) string) types.AgentConfig {
	agent.Env = maps.Clone(agent.Env)
	for name, value := range agent.Env {
		agent.Env[name] = reference.ReplaceAllStringFunc(value, func(match string) string {
			if match == "$${" {
				return "${"
			}
			return getenv(match[2 : len(match)-1])
		})
	}
	return agent
}
