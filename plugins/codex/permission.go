package codex

import (
	"cmp"
	"slices"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// tiers holds each tier's sandbox mode and approval policy.
var tiers = map[types.Permission]struct{ sandbox, approval string }{
	types.PermissionReadonly:   {"read-only", "never"},
	types.PermissionStandard:   {"workspace-write", "on-request"},
	types.PermissionElevated:   {"workspace-write", "on-request"},
	types.PermissionAutonomous: {"danger-full-access", "never"},
}

// modeFlags each set both the sandbox and the approvals.
var modeFlags = []string{"--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me"}

func setsMode(cfg types.AgentConfig) bool {
	return kit.HasFlag(cfg.Args, append([]string{"--sandbox", "-s", "--ask-for-approval", "-a"}, modeFlags...)...)
}

// tierFlags returns none for an agent with a sandbox, which addSandbox sets up.
func tierFlags(cfg types.AgentConfig) ([]string, error) {
	tier, known := tiers[cmp.Or(cfg.Permission, types.PermissionStandard)]
	if !known {
		return nil, kit.UnknownPermission(cfg.Permission)
	}
	if cfg.Sandbox || kit.HasFlag(cfg.Args, modeFlags...) {
		return nil, nil
	}
	flags := slices.Concat(
		unlessGiven(cfg.Args, []string{"--sandbox", tier.sandbox}, "-s"),
		unlessGiven(cfg.Args, []string{"--ask-for-approval", tier.approval}, "-a"),
	)
	if cfg.Permission == types.PermissionElevated {
		flags = append(flags, settingFlag("sandbox_workspace_write.network_access", true)...)
	}
	return flags, nil
}
