package claude

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"crux/pkg/types"
)

// restrictions says what the agent goes without under its settings, each with its fix.
// tools is the command of crux's MCP server.
func (s setup) restrictions(tools []string) (warnings []string) {
	if key := s.serverBan(tools); key != "" && !s.isServerManaged() {
		warnings = append(warnings, fmt.Sprintf("Claude Code's settings (%s) keep crux from adding its tools, so the agent can answer messages but not call them; "+
			"ask your administrator to allow the MCP server %s, whose command is `crux mcp`", key, serverName))
	}
	if key := s.hookBan(); key != "" && !s.cfg.NoHooks {
		warnings = append(warnings, fmt.Sprintf("Claude Code's settings (%s) switch crux's hooks off, so crux reads the transcript and the screen instead, "+
			"and cannot remind the agent of its open work; `hooks: false` accepts that", key))
	}
	if s.cfg.Permission == types.PermissionAutonomous && s.isBypassBanned() {
		warnings = append(warnings, "Claude Code's settings (disableBypassPermissionsMode) forbid permission autonomous, so the agent is elevated and may ask; "+
			"give it `permission: elevated`, and `deny_after` if nobody is there")
	}
	if void := s.ignoredRules(tools); len(void) > 0 {
		warnings = append(warnings, fmt.Sprintf("Claude Code's settings (allowManagedPermissionRulesOnly) void crux's rules, so the agent may not use these unasked: %s; "+
			"ask your administrator to add them to permissions.allow", strings.Join(void, ", ")))
	}
	if cause := s.shellRisk(); cause != "" {
		warnings = append(warnings, "Claude Code's settings could let a command run unasked ("+cause+"), so this readonly agent gets no shell at all, whatever its allow says; "+
			"without that it could run commands that only read")
	}
	return warnings
}

// ToolsProgram returns the path by which an agent runs crux's MCP server. That is the kept
// copy, unless Claude Code's settings allow or deny servers by their command: those know
// crux by the path at which it is installed.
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

// serverBan names the setting under which crux may not add its server, if there is one.
// Under the first two, --mcp-config makes Claude Code exit.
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
	// Once the list holds any command, a name no longer admits a local server.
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

// isServerManaged reports that the organisation itself gives Claude Code crux's server.
func (s setup) isServerManaged() bool { return s.policy.servers[serverName] != nil }

// hasTools reports whether crux's tools reach the agent in either way.
func (s setup) hasTools(tools []string) bool { return s.serverBan(tools) == "" || s.isServerManaged() }

// hookBan names the setting under which crux's hooks would not run, if there is one.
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

// ignoredRules returns the rules of crux's that Claude Code ignores, and the policy does not have itself.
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
