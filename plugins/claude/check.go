package claude

import (
	"fmt"
	"os"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// Check warns of settings under which Claude Code would not enforce the agent's permission or
// allow.
func (Plugin) Check(cfg types.AgentConfig) []string {
	var warnings []string
	if kit.HasFlag(cfg.Args, "--permission-mode", "--dangerously-skip-permissions") {
		warnings = append(warnings,
			"args set Claude Code's permission mode, which overrides the agent's permission; keep one of the two")
	}
	allowsCommands := len(cfg.Allow) > 0 || kit.HasFlag(cfg.Args, "--allowedTools", "--allowed-tools")
	if cfg.Permission == types.PermissionReadonly && allowsCommands && !cfg.Sandbox {
		warnings = append(warnings, "Claude Code runs an allowed command with no sandbox, "+
			"so it can write although the agent is readonly; allow only commands that you trust not to")
	}
	for _, command := range cfg.Allow {
		if strings.ContainsAny(command, "|;\n") || strings.Contains(command, "&&") {
			warnings = append(warnings, fmt.Sprintf("Claude Code judges each part of a compound command alone, "+
				"so allowing %q may let nothing through; list each part under allow", command))
		}
	}
	return warnings
}

// Advise warns of a set-up that would not do what its user expects.
func (Plugin) Advise(cfg types.AgentConfig, getenv func(string) string) []string {
	var advice []string
	s, err := readSetup(cfg, getenv)
	if err != nil {
		advice = append(advice, err.Error())
	}
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		if getenv(name) != "" && s.canUseSubscription() {
			advice = append(advice, fmt.Sprintf("%s is set, so Claude Code would bill that key instead of your subscription; "+
				"to use the subscription, give the agent `env: {%[1]s: null}`", name))
		}
	}
	if s.tier() == types.PermissionAutonomous && isRefusedAsRoot(getenv) {
		advice = append(advice, errAutonomousRoot.Error())
	}
	if _, err := submitKeys(getenv); err != nil {
		advice = append(advice, err.Error())
	}
	self, _ := os.Executable() // if this fails, no allowed command will match the server
	return append(advice, s.restrictions([]string{self, "mcp"})...)
}
