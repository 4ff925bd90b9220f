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
	"crux/plugins/internal/kit"
)

var errAutonomousRoot = errors.New("permission autonomous is refused by Claude Code as root; " +
	"run crux as another user, or use permission elevated")

// tier returns the agent's permission, lowered if Claude Code's settings forbid it.
func (s setup) tier() types.Permission {
	if s.cfg.Permission == types.PermissionAutonomous && s.isBypassBanned() {
		return types.PermissionElevated // Claude Code would fall back to asking for every edit
	}
	return s.cfg.Permission
}

// tierFlags returns the flags for the agent's tier. A list of tools is joined to its flag with
// "=", as the flag would otherwise take the user's arguments for more tools.
func (s setup) tierFlags() (flags []string, err error) {
	switch s.tier() {
	case types.PermissionReadonly:
		if s.cfg.Sandbox {
			flags = []string{"--permission-mode", "dontAsk"}
			break
		}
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
		return nil, kit.UnknownPermission(s.cfg.Permission)
	}
	if s.cfg.Permission == types.PermissionAutonomous {
		// These two tools open a dialog in every mode.
		flags = append(flags, "--disallowedTools=AskUserQuestion,EnterPlanMode")
	}
	if s.cfg.Sandbox {
		flags = append(flags, "--disallowedTools="+unconfinableTools)
	}
	return flags, nil
}

// isRefusedAsRoot reports whether Claude Code would refuse bypassPermissions. It does so as
// root, unless a variable says that it runs in a sandbox.
func isRefusedAsRoot(getenv func(string) string) bool {
	return os.Getuid() == 0 && getenv("IS_SANDBOX") != "1" && getenv("CLAUDE_CODE_BUBBLEWRAP") == ""
}

// shellRisk returns the setting that could let a readonly agent run a command that writes, or
// "". Rules and hooks apply in every permission mode.
func (s setup) shellRisk() string {
	if s.cfg.Permission != types.PermissionReadonly || s.cfg.Sandbox {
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
	case slices.ContainsFunc(all, settings.canApproveByHook):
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

func (s settings) canApproveByHook() bool {
	return s.hasCommandHook("PreToolUse") || s.hasCommandHook("PermissionRequest")
}

// hasCommandHook reports whether a hook of that event runs for shell commands.
func (s settings) hasCommandHook(event string) bool {
	return slices.ContainsFunc(s.section("hooks").list(event), func(group any) bool {
		matcher, _ := asSettings(group)["matcher"].(string)
		pattern, err := regexp.Compile(strings.NewReplacer(",", "|", " ", "").Replace(matcher))
		// "*" does not compile, and matches every tool.
		return err != nil || pattern.MatchString("Bash") || pattern.MatchString("Monitor")
	})
}
