package config

import (
	"maps"
	"os"
	"regexp"
	"slices"

	"crux/pkg/types"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Expand returns the agent with ${VAR} replaced in a copy of its Env; $${ stands
// for a plain ${. It is apart from Load so that a Config holds no secrets.
func Expand(agent types.AgentConfig, getenv func(string) string) types.AgentConfig {
	agent.Env = maps.Clone(agent.Env)
	for name, value := range agent.Env {
		agent.Env[name] = ExpandText(value, getenv)
	}
	return agent
}

// ExpandText is Expand for one value.
func ExpandText(text string, getenv func(string) string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		return getenv(match[2 : len(match)-1])
	})
}

// Environ returns an environment with an agent's own variables added.
func Environ(agent types.AgentConfig, environ []string) []string {
	environ = slices.Clone(environ)
	for name, value := range Expand(agent, os.Getenv).Env {
		environ = append(environ, name+"="+value)
	}
	return environ
}
