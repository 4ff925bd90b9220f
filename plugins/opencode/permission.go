package opencode

import (
	"fmt"
	"slices"
	"strings"

	"crux/pkg/types"
)

// ruleSuffix ends the name in each of crux's rules. "bash *" matches just what "bash"
// does, but as a key of its own it comes after all of the user's rules, and wins.
const ruleSuffix = " *"

// mcpTools matches every MCP tool, named SERVER_TOOL. It also covers the
// permissions external_directory and doom_loop.
const mcpTools = "*_*"

// filters match what models pipe an allowed command into. A ? stands for one character,
// which leaves room for a count, but none for the path of a file.
var filters = []string{
	"head", "head -?", "head -??", "head -???", "head -n ?", "head -n ??", "head -n ???",
	"tail", "tail -?", "tail -??", "tail -???", "tail -n ?", "tail -n ??", "tail -n ???",
	"wc -l",
}

// builtInAgents are the agents that come with OpenCode and use tools.
var builtInAgents = []string{"build", "plan", "general", "explore"}

// tierConfig gives the config that holds every agent of OpenCode's to a tier.
// The rules are repeated under each agent, whose own come after the general ones.
func tierConfig(cfg types.AgentConfig, user object, primary string) (object, error) {
	var limited []string
	action := "ask"
	switch cfg.Permission {
	case types.PermissionReadonly:
		limited = []string{"bash", "edit", "question", "webfetch", "websearch", mcpTools}
		action = "deny"
	case types.PermissionStandard, "":
		limited = []string{"bash", "webfetch", "websearch", mcpTools}
	case types.PermissionElevated:
		limited = []string{"webfetch", "websearch", mcpTools}
	case types.PermissionAutonomous:
		limited = []string{"question"}
		action = "deny" // --auto answers the rest
	default:
		return nil, fmt.Errorf("unknown permission %q; use readonly, standard, elevated or autonomous", cfg.Permission)
	}
	var tier object
	for _, name := range limited {
		tier = append(tier, rule(name, action, "*"))
	}
	if len(cfg.Allow) > 0 {
		commands := make([]string, len(cfg.Allow))
		for i, command := range cfg.Allow {
			commands[i] = command + ruleSuffix
		}
		tier = tier.merge(object{rule("bash", "allow", append(commands, filters...)...)})
		limited = append(limited, "bash") // so that the user's denials still win
	}
	if cfg.Permission == types.PermissionReadonly {
		// OpenCode would ask before it reads these.
		tier = append(tier, rule("read", "deny", "*.env", "*.env.*")).merge(object{rule("read", "allow", "*.env.example")})
	}
	// A third wait in a row for the same reply is no loop.
	tools := object{rule("crux_*", "allow", "*"), rule("doom_loop", "allow", "crux_*")}

	general := tier.merge(userDenials(user, limited))
	var agents object
	userAgents, _ := user.get("agent").(object)
	for _, name := range append(slices.Clone(builtInAgents), primary) {
		own, _ := userAgents.get(name).(object)
		rules := general.merge(userDenials(own, limited)).merge(tools)
		if cfg.Permission != types.PermissionAutonomous && name != "general" && name != "explore" {
			rules = append(rules, subagentRule(user, action))
		}
		agents = agents.merge(object{{name, object{{"permission", rules}}}})
	}
	return object{{"permission", general.merge(tools)}, {"agent", agents}}, nil
}

func rule(name, action string, patterns ...string) member {
	var rules object
	for _, pattern := range patterns {
		rules = append(rules, member{pattern, action})
	}
	return member{name + ruleSuffix, rules}
}

// subagentRule limits the subagents that may have rules of their own, which is
// all but OpenCode's two.
func subagentRule(user object, action string) member {
	return object{rule("task", action, "*")}.merge(object{rule("task", "allow", "general", "explore")}).merge(userDenials(user, []string{"task"}))[0]
}

// userDenials repeats what a user's config denies of the limited permissions, which
// the tier's rules would otherwise turn into a question.
func userDenials(config object, limited []string) object {
	var denied object
	deny := func(name, pattern string) {
		if slices.Contains(limited, name) || slices.Contains(limited, mcpTools) && strings.Contains(name, "_") {
			denied = denied.merge(object{rule(name, "deny", pattern)})
		}
	}
	tools, _ := config.get("tools").(object)
	for _, tool := range tools {
		if fmt.Sprintf("%s", tool.value) == "false" {
			deny(tool.key, "*")
		}
	}
	permissions, _ := config.get("permission").(object)
	for _, permission := range permissions {
		rules, detailed := permission.value.(object)
		if !detailed {
			rules = object{{"*", permission.value}}
		}
		for _, r := range rules {
			if action, _ := r.value.(string); action == "deny" {
				deny(permission.key, r.key)
			}
		}
	}
	return denied
}
