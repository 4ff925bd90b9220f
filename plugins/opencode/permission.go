package opencode

import (
	"fmt"
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

// ruleSuffix ends the name of each of crux's rules. "bash *" matches the same as "bash", but as
// a separate key it comes after all of the user's rules, and so wins.
const ruleSuffix = " *"

// mcpTools matches every MCP tool, named SERVER_TOOL. It also covers the
// permissions external_directory and doom_loop.
const mcpTools = "*_*"

// filters match the commands into which models pipe an allowed command. A ? stands for one
// character, which leaves room for a count, but not for the path of a file.
var filters = []string{
	"head", "head -?", "head -??", "head -???", "head -n ?", "head -n ??", "head -n ???",
	"tail", "tail -?", "tail -??", "tail -???", "tail -n ?", "tail -n ??", "tail -n ???",
	"wc -l",
}

// builtInAgents are the agents that come with OpenCode and use tools.
var builtInAgents = []string{"build", "plan", "general", "explore"}

// tierConfig returns the config that restricts each of OpenCode's agents to the tier. The rules
// are repeated under each agent, because an agent's own rules come after the general ones.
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
		return nil, kit.UnknownPermission(cfg.Permission)
	}
	var tier object
	for _, name := range limited {
		tier = append(tier, rule(name, action, "*"))
	}
	if cfg.Sandbox {
		tier = tier.merge(confinedRules())
		limited = append(limited, "bash", "edit", "external_directory") // so that the user's denials still win
	} else if len(cfg.Allow) > 0 {
		commands := make([]string, len(cfg.Allow))
		for i, command := range cfg.Allow {
			commands[i] = command + ruleSuffix
		}
		tier = tier.merge(object{rule("bash", "allow", append(commands, filters...)...)})
		limited = append(limited, "bash") // so that the user's denials still win
	}
	if cfg.Permission == types.PermissionReadonly || cfg.Sandbox {
		// OpenCode would ask before it reads these.
		tier = append(tier, rule("read", "deny", "*.env", "*.env.*")).merge(object{rule("read", "allow", "*.env.example")})
	}
	// OpenCode takes a third identical call for a loop, but an agent may well wait for one reply
	// three times.
	tools := object{rule("crux_*", "allow", "*"), rule("doom_loop", "allow", "crux_*")}

	usersRules := func(config object) object {
		if cfg.Sandbox {
			return usersQuestions(config).merge(userDenials(config, limited))
		}
		return userDenials(config, limited)
	}
	general := tier.merge(usersRules(user))
	var agents object
	userAgents, _ := user.get("agent").(object)
	for _, name := range append(slices.Clone(builtInAgents), primary) {
		own, _ := userAgents.get(name).(object)
		rules := general.merge(usersRules(own)).merge(tools)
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

// subagentRule restricts the use of subagents, as they may have rules of their own. It allows
// only OpenCode's two built-in ones.
func subagentRule(user object, action string) member {
	rules := object{rule("task", action, "*")}.merge(object{rule("task", "allow", "general", "explore")})
	return rules.merge(userDenials(user, []string{"task"}))[0]
}

// userDenials returns the rules in the user's config that deny one of the limited permissions.
// They must be repeated after the tier's rules, which would otherwise turn them into "ask".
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
			action, _ := r.value.(string)
			if action == "deny" {
				deny(permission.key, r.key)
			}
		}
	}
	return denied
}
