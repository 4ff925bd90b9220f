package claude

import (
	"fmt"

	"crux/pkg/types"
)

// Advise warns of a set-up that would not do what its user expects.
func (Plugin) Advise(cfg types.AgentConfig, getenv func(string) string) []string {
	var advice []string
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		if getenv(name) != "" {
			advice = append(advice, fmt.Sprintf(
				"%s is set, so Claude Code would bill that key instead of your subscription; to use the subscription, give the agent `env: {%[1]s: null}`", name))
		}
	}
	given, err := givenSettings(cfg)
	if err != nil {
		advice = append(advice, err.Error())
	}
	if cfg.Permission == types.PermissionAutonomous && refusedAsRoot(getenv) {
		advice = append(advice, errAutonomousRoot.Error())
	}
	if cfg.Permission == types.PermissionReadonly && allowsCommands(cfg, given, getenv) {
		advice = append(advice, "Claude Code's settings let some commands run unasked, so this readonly agent gets no shell at all, whatever its allow says; "+
			"without their Bash rules and sandbox it could run commands that only read")
	}
	return advice
}
