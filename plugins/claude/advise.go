package claude

import (
	"fmt"
	"os"

	"crux/pkg/types"
)

// Advise warns of a set-up that would not do what its user expects.
func (Plugin) Advise(cfg types.AgentConfig, getenv func(string) string) []string {
	var advice []string
	s, err := readSetup(cfg, getenv)
	if err != nil {
		advice = append(advice, err.Error())
	}
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		if getenv(name) != "" && s.canUseSubscription() {
			advice = append(advice, fmt.Sprintf(
				"%s is set, so Claude Code would bill that key instead of your subscription; to use the subscription, give the agent `env: {%[1]s: null}`", name))
		}
	}
	if s.tier() == types.PermissionAutonomous && isRefusedAsRoot(getenv) {
		advice = append(advice, errAutonomousRoot.Error())
	}
	if _, err := submitKeys(getenv); err != nil {
		advice = append(advice, err.Error())
	}
	self, _ := os.Executable() // without it, no list of commands admits the server
	return append(advice, s.restrictions([]string{self, "mcp"})...)
}
