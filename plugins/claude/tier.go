package claude

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/pkg/types"
)

var errAutonomousRoot = errors.New("permission autonomous is refused by Claude Code as root; run crux as another user, or use permission elevated")

// tierFlags maps a tier to flags. A list of tools is joined to its flag, which
// would otherwise take the user's arguments for more tools.
func tierFlags(cfg types.AgentConfig, given settings, getenv func(string) string) ([]string, error) {
	switch cfg.Permission {
	case types.PermissionReadonly:
		// This mode runs the commands that Claude Code knows to only read, and
		// refuses the rest. Plan mode would ask instead, and can be left.
		denied := "Edit,Write,NotebookEdit,EnterWorktree"
		if allowsCommands(cfg, given, getenv) {
			denied += ",Bash,Monitor"
		}
		return []string{"--permission-mode", "dontAsk", "--disallowedTools=" + denied}, nil
	case types.PermissionStandard, "":
		return []string{"--permission-mode", "acceptEdits"}, nil
	case types.PermissionElevated:
		return []string{"--permission-mode", "acceptEdits", "--allowedTools=Bash"}, nil
	case types.PermissionAutonomous:
		if refusedAsRoot(getenv) {
			return nil, errAutonomousRoot
		}
		// These two tools open a dialog in every mode.
		return []string{"--permission-mode", "bypassPermissions", "--disallowedTools=AskUserQuestion,EnterPlanMode"}, nil
	}
	return nil, fmt.Errorf("unknown permission %q; use readonly, standard, elevated or autonomous", cfg.Permission)
}

// refusedAsRoot mirrors Claude Code's check, which containers can declare themselves out of.
func refusedAsRoot(getenv func(string) string) bool {
	return os.Getuid() == 0 && getenv("IS_SANDBOX") != "1" && getenv("CLAUDE_CODE_BUBBLEWRAP") == ""
}

// allowsCommands reports whether the user's or the project's settings let any
// command run unasked. Such a rule holds in every mode, and the command may write.
func allowsCommands(cfg types.AgentConfig, given settings, getenv func(string) string) bool {
	paths := []string{filepath.Join(configDir(getenv), "settings.json")}
	for dir := cfg.Workdir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, filepath.Join(dir, ".claude", "settings.json"), filepath.Join(dir, ".claude", "settings.local.json"))
	}
	all := []settings{given}
	for _, path := range paths {
		s, _ := readSettings(path) // Claude Code also goes without a file it cannot read
		all = append(all, s)
	}
	return slices.ContainsFunc(all, func(s settings) bool {
		return s.section("sandbox")["enabled"] == true || slices.ContainsFunc(s.section("permissions").list("allow"), func(rule any) bool {
			return strings.HasPrefix(fmt.Sprint(rule), "Bash")
		})
	})
}
