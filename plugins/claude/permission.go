package claude

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crux/pkg/types"
)

var errAutonomousRoot = errors.New("permission autonomous is refused by Claude Code as root; run crux as another user, or use permission elevated")

// tier is the agent's permission, or the next that its settings allow.
func (s setup) tier() types.Permission {
	if s.cfg.Permission == types.PermissionAutonomous && s.isBypassBanned() {
		return types.PermissionElevated // Claude Code would fall back to asking for every edit
	}
	return s.cfg.Permission
}

// tierFlags maps a tier to flags. A list of tools is joined to its flag, which
// would otherwise take the user's arguments for more tools.
func (s setup) tierFlags() (flags []string, err error) {
	switch s.tier() {
	case types.PermissionReadonly:
		// This mode runs the commands that Claude Code knows to only read, and
		// refuses the rest. Plan mode would ask instead, and can be left.
		// No setting, managed or not, brings back a tool that is disallowed.
		denied := "Edit,Write,NotebookEdit,EnterWorktree"
		if s.shellRisk() != "" {
			denied += ",Bash,Monitor"
		}
		flags = []string{"--permission-mode", "dontAsk", "--disallowedTools=" + denied}
	case types.PermissionStandard, "":
		flags = []string{"--permission-mode", "acceptEdits"}
	case types.PermissionElevated:
		flags = []string{"--permission-mode", "acceptEdits", "--allowedTools=Bash"}
	case types.PermissionAutonomous:
		if isRefusedAsRoot(s.getenv) {
			return nil, errAutonomousRoot
		}
		flags = []string{"--permission-mode", "bypassPermissions"}
	default:
		return nil, fmt.Errorf("unknown permission %q; use readonly, standard, elevated or autonomous", s.cfg.Permission)
	}
	if s.cfg.Permission == types.PermissionAutonomous {
		// These two tools open a dialog in every mode.
		flags = append(flags, "--disallowedTools=AskUserQuestion,EnterPlanMode")
	}
	return flags, nil
}

// isRefusedAsRoot mirrors Claude Code's check, which containers can declare themselves out of.
func isRefusedAsRoot(getenv func(string) string) bool {
	return os.Getuid() == 0 && getenv("IS_SANDBOX") != "1" && getenv("CLAUDE_CODE_BUBBLEWRAP") == ""
}

// shellRisk names what could let a readonly agent run a command that writes, if
// anything does. Rules and hooks hold in every mode.
func (s setup) shellRisk() string {
	if s.cfg.Permission != types.PermissionReadonly {
		return ""
	}
	var dirs []string
	for dir := s.cfg.Workdir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	all := slices.Concat(s.userSettings(dirs...), s.policy.sources)
	switch {
	case slices.ContainsFunc(all, settings.allowsCommands):
		return "a Bash rule"
	case slices.ContainsFunc(all, func(one settings) bool { return one.section("sandbox")["enabled"] == true }):
		return "the sandbox"
	case slices.ContainsFunc(all, settings.hasCommandHook):
		return "a hook that can allow it"
	case s.isEnabled("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"):
		return "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, which overrides the mode"
	case s.policy.isPartial:
		return "managed settings that crux cannot read"
	}
	return ""
}

func (s settings) allowsCommands() bool {
	return slices.ContainsFunc(s.section("permissions").list("allow"), func(rule any) bool {
		return strings.HasPrefix(fmt.Sprint(rule), "Bash") || strings.HasPrefix(fmt.Sprint(rule), "Monitor")
	})
}

// hasCommandHook reports a hook that is asked about commands, and so may answer "allow".
func (s settings) hasCommandHook() bool {
	hooks := s.section("hooks")
	return slices.ContainsFunc(slices.Concat(hooks.list("PreToolUse"), hooks.list("PermissionRequest")), func(group any) bool {
		matcher, _ := asSettings(group)["matcher"].(string)
		pattern, err := regexp.Compile(strings.NewReplacer(",", "|", " ", "").Replace(matcher))
		return err != nil || pattern.MatchString("Bash") || pattern.MatchString("Monitor") // "*" is no pattern, and matches all
	})
}
