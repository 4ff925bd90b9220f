package claude

import (
	"fmt"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// Check warns of settings under which Claude Code would not keep to the tier or to allow.
func (Plugin) Check(cfg types.AgentConfig) []string {
	var warnings []string
	if kit.HasFlag(cfg.Args, "--permission-mode", "--dangerously-skip-permissions") {
		warnings = append(warnings, "args set Claude Code's permission mode, which overrides the agent's permission; keep one of the two")
	}
	if cfg.Permission == types.PermissionReadonly && (len(cfg.Allow) > 0 || kit.HasFlag(cfg.Args, "--allowedTools", "--allowed-tools")) {
		warnings = append(warnings, "Claude Code runs an allowed command with no sandbox, so it can write although the agent is readonly; allow only commands that you trust not to")
	}
	for _, command := range cfg.Allow {
		if strings.ContainsAny(command, "|;\n") || strings.Contains(command, "&&") {
			warnings = append(warnings, fmt.Sprintf("Claude Code judges each part of a compound command alone, so allowing %q may let nothing through; list each part under allow", command))
		}
	}
	return warnings
}
