package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// Priorities of crux's rules relative to the user's policies. Both override Gemini CLI's
// defaults. The user's rules win over what crux allows, but not over what it forbids.
const (
	belowUser = 0
	aboveUser = 997
)

const (
	shellToolName = "run_shell_command"
	shellTool     = `toolName = "` + shellToolName + `"`
)

// helperCommands match what models put around an allowed command: filters that name no file, and
// a cd to a subfolder. Gemini CLI lets these run alone, but asks for them in a compound command.
// It matches the command as JSON, so a quote marks the command's end. It also skips any pattern
// that repeats a group.
var helperCommands = []string{
	`(?:head|tail|wc)(?: -[nclw]|)[ +0-9-]*"`,
	`grep(?: -[EFcinv]+|) (?:\w+|\x27[^\x27"\\]*\x27|\\"[\w |:.-]*\\")"`,
	`cd \w[\w/-]*(?:"| && )`,
}

func approvalMode(cfg types.AgentConfig) (string, error) {
	switch cmp.Or(cfg.Permission, types.PermissionStandard) {
	case types.PermissionReadonly:
		// Plan mode would ask to be left, and writes plans.
		return "default", nil
	case types.PermissionStandard, types.PermissionElevated:
		return "auto_edit", nil
	case types.PermissionAutonomous:
		return "yolo", nil
	}
	return "", kit.UnknownPermission(cfg.Permission)
}

// tierPolicy returns the rules that complete the approval mode, as TOML.
func tierPolicy(cfg types.AgentConfig) string {
	var text strings.Builder
	rule := func(decision string, priority int, conditions ...string) {
		fmt.Fprintf(&text, "[[rule]]\n%s\ndecision = %q\npriority = %d\n\n", strings.Join(conditions, "\n"), decision, priority)
	}
	rule("allow", aboveUser, `mcpName = "crux"`, `toolName = "*"`)
	allowed := belowUser
	switch cfg.Permission {
	case types.PermissionReadonly:
		allowed = aboveUser + 1
		rule("deny", aboveUser, `toolName = ["write_file", "replace", "enter_plan_mode", "ask_user"]`)
		if !cfg.Sandbox {
			rule("deny", aboveUser, shellTool)
			rule("deny", allowed+1, shellTool, `commandRegex = '([^"\\]|\\.)*[<>]'`) // a redirection would ask
		}
		// Each of these would ask.
		rule("deny", belowUser, `toolName = ["web_fetch", "activate_skill", "discovered_tool_*"]`)
		rule("deny", belowUser, `mcpName = "*"`, `toolName = "*"`)
	case types.PermissionElevated:
		rule("allow", belowUser, shellTool)
	case types.PermissionAutonomous:
		rule("deny", aboveUser, `toolName = "ask_user"`)
	}
	if cfg.Sandbox {
		rule("allow", belowUser, shellTool, "allowRedirection = true")
		rule("deny", aboveUser, `toolName = "enter_plan_mode"`) // plans are written in the home
	} else if len(cfg.Allow) > 0 && cfg.Permission != types.PermissionAutonomous {
		prefixes, _ := json.Marshal(cfg.Allow) // which is TOML too
		// Otherwise it asks even for the 2>&1 that models put after most commands.
		redirection := fmt.Sprintf("allowRedirection = %t", cfg.Permission != types.PermissionReadonly)
		rule("allow", allowed, shellTool, "commandPrefix = "+string(prefixes), redirection)
		for _, pattern := range helperCommands {
			rule("allow", allowed, shellTool, "commandRegex = '"+pattern+"'", redirection)
		}
	}
	return text.String()
}
