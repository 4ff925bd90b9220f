package claude

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"crux/pkg/types"
)

// restrictions returns a warning, with its fix, for each feature that Claude Code's settings
// take from the agent. tools is the command of crux's MCP server.
func (s setup) restrictions(tools []string) (warnings []string) {
	if key := s.serverBan(tools); key != "" && !s.isServerManaged() {
		warnings = append(warnings, fmt.Sprintf("Claude Code's settings (%s) keep crux from adding its tools, "+
			"so the agent can answer messages but not call them; "+
			"ask your administrator to allow the MCP server %s, whose command is `crux mcp`", key, serverName))
	}
	if key := s.hookBan(); key != "" && s.cfg.Sandbox {
		warnings = append(warnings, hooksNeededError(key).Error())
	} else if key != "" && !s.cfg.NoHooks {
		warnings = append(warnings, fmt.Sprintf("Claude Code's settings (%s) switch crux's hooks off, "+
			"so crux reads the transcript and the screen instead, "+
			"and cannot remind the agent of its open work; `hooks: false` accepts that", key))
	}
	if s.cfg.Permission == types.PermissionAutonomous && s.isBypassBanned() {
		warnings = append(warnings, "Claude Code's settings (disableBypassPermissionsMode) forbid permission autonomous, "+
			"so the agent is elevated and may ask; give it `permission: elevated`, and `deny_after` if nobody is there")
	}
	if ignored := s.ignoredRules(tools); len(ignored) > 0 {
		warnings = append(warnings, fmt.Sprintf("Claude Code's settings (allowManagedPermissionRulesOnly) make it ignore crux's rules, "+
			"so the agent cannot use these without approval: %s; "+
			"ask your administrator to add them to permissions.allow", strings.Join(ignored, ", ")))
	}
	if cause := s.shellRisk(); cause != "" {
		warnings = append(warnings, "Claude Code's settings could let a command run without approval ("+cause+"), "+
			"so this readonly agent gets no shell at all, whatever its allow says; "+
			"without that it could run commands that only read")
	}
	return warnings
}

// ToolsProgram returns the path by which an agent runs crux's MCP server. That is normally kept,
// the copy of crux that survives an upgrade. If Claude Code's settings allow or deny servers by
// their command, it is the path at which crux is installed, as those rules name that.
func ToolsProgram(cfg types.AgentConfig, getenv func(string) string, kept string) string {
	s, _ := readSetup(cfg, getenv) // args that cannot be read set no rule
	rules := slices.Concat(s.merged.list("allowedMcpServers"), s.merged.list("deniedMcpServers"))
	installed, err := os.Executable()
	if err != nil || !slices.ContainsFunc(rules, hasCommand) {
		return kept
	}
	return installed
}

func hasCommand(rule any) bool { return asSettings(rule)["serverCommand"] != nil }

// serverBan returns the setting that forbids crux to add its MCP server, or "". Under the first
// two, --mcp-config makes Claude Code exit.
func (s setup) serverBan(tools []string) string {
	byName := func(entry any) bool { return asSettings(entry)["serverName"] == serverName }
	byCommand := func(entry any) bool {
		return hasCommand(entry) && slices.EqualFunc(asSettings(entry).list("serverCommand"), tools, func(word any, want string) bool {
			return os.Expand(fmt.Sprint(word), s.getenv) == want
		})
	}
	denied := s.merged.list("deniedMcpServers")
	allowing := s.merged
	if s.policy.isEnabled("allowManagedMcpServersOnly") {
		allowing = merge(s.policy.sources...)
	}
	allowed := allowing.list("allowedMcpServers")
	admits := byName
	// If the list holds any command, a name is no longer enough to allow a local server.
	if slices.ContainsFunc(allowed, hasCommand) {
		admits = byCommand
	}
	switch {
	case s.policy.hasManagedServers:
		return "managed-mcp.json"
	case s.policy.isEnabled("disableSideloadFlags"):
		return "disableSideloadFlags"
	case slices.ContainsFunc(denied, byName) || slices.ContainsFunc(denied, byCommand):
		return "deniedMcpServers"
	case allowing["allowedMcpServers"] != nil && !slices.ContainsFunc(allowed, admits):
		return "allowedMcpServers"
	}
	return ""
}

// isServerManaged reports whether the organisation's managed-mcp.json already has crux's server.
func (s setup) isServerManaged() bool { return s.policy.servers[serverName] != nil }

// hasTools reports whether the agent gets crux's tools, from crux or from the organisation.
func (s setup) hasTools(tools []string) bool { return s.serverBan(tools) == "" || s.isServerManaged() }

// hookBan returns the setting that switches crux's hooks off, or "".
func (s setup) hookBan() string {
	const pluginsOnly = "strictPluginOnlyCustomization"
	switch {
	case s.policy.isEnabled("allowManagedHooksOnly"):
		return "allowManagedHooksOnly"
	case s.merged["disableAllHooks"] == true:
		return "disableAllHooks"
	case s.policy.isEnabled(pluginsOnly) || slices.Contains(merge(s.policy.sources...).list(pluginsOnly), any("hooks")):
		return pluginsOnly
	}
	return ""
}

func (s setup) isBypassBanned() bool {
	return s.merged.section("permissions")["disableBypassPermissionsMode"] == "disable"
}

// ignoredRules returns crux's permission rules that Claude Code ignores, except those that the
// policy has too.
func (s setup) ignoredRules(tools []string) (rules []string) {
	if !s.policy.isEnabled("allowManagedPermissionRulesOnly") {
		return nil
	}
	if s.tier() == types.PermissionAutonomous {
		return nil
	}
	if len(tools) > 0 && s.hasTools(tools) {
		rules = append(rules, "mcp__"+serverName)
	}
	if s.tier() == types.PermissionElevated {
		rules = append(rules, "Bash")
	}
	for _, command := range s.cfg.Allow {
		rules = append(rules, commandRule(command))
	}
	managed := merge(s.policy.sources...).section("permissions").list("allow")
	return slices.DeleteFunc(rules, func(rule string) bool { return slices.Contains(managed, any(rule)) })
}
