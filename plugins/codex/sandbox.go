package codex

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/sandbox"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// Codex takes its shell from the user's account, so no script can stand in for it. Its own sandbox gets the
// same folders instead. The guard answers what Codex would ask a person.

const profileName = "crux"

// A lock is a line that ends a command outside the sandbox. Between these parts stands a closed folder.
const (
	lockStart = "test ! -w "
	lockEnd   = " || exit 126\n"
)

// withoutLock returns a command as the model wrote it.
func withoutLock(command string) string {
	first, rest, isLocked := strings.Cut(command, lockEnd)
	if isLocked && strings.HasPrefix(first, lockStart) && strings.Contains(first, "/sandboxes/") && !strings.Contains(first, "\n") {
		return rest
	}
	return command
}

// removal matches the commands that Codex asks about even inside its sandbox.
var removal = kit.Pattern(`\brm\b`)

var (
	errModeInArgs = errors.New("args set Codex's sandbox or approvals, which would override crux's sandbox; " +
		"remove those arguments, or `sandbox: true`")
	errLeavesSandbox = errors.New("crux lets nothing out of its sandbox, and asks nobody. " +
		"Only the user can allow more, with sandbox.writable in the team file")
)

func overridesSandbox(cfg types.AgentConfig) bool {
	given, _ := cutSettings(cfg.Args, "sandbox_mode", "approval_policy", "default_permissions", "permissions")
	return setsMode(cfg) || kit.HasFlag(cfg.Args, "--add-dir") || len(given) > 0
}

// sandboxFlags returns the settings that confine Codex's commands and patches.
func sandboxFlags(cfg types.AgentConfig, box *sandbox.Sandbox, config layers) ([]string, error) {
	if overridesSandbox(cfg) {
		return nil, errModeInArgs
	}
	// While anything is unreadable, Codex lets no command out for an "always allow" rule of the user's.
	unreadable := filepath.Join(box.Dir, "unreadable")
	if err := os.MkdirAll(unreadable, 0o700); err != nil {
		return nil, err
	}
	files := table{":root": "read", unreadable: "deny"}
	for _, path := range box.Writable {
		files[path] = "write"
		// Unless they are named, Codex closes these, and makes the missing ones for as long as a command runs.
		// Each entry slows every command, so the caches have none.
		if fileutil.Contains(path, cfg.Workdir) {
			files[filepath.Join(path, ".codex")] = "write"
			files[filepath.Join(path, ".agents")] = "write"
		} else if path == "/tmp" {
			files[tmpRepository] = "write"
		}
	}
	flags := slices.Concat(
		settingFlag("default_permissions", profileName),
		settingFlag("permissions."+profileName, table{"filesystem": files, "network": table{"enabled": true}}),
	)
	return append(flags, envFlags(box, config)...), nil
}

// envFlags gives each command the sandbox's variables, also if the user lets only some variables through.
func envFlags(box *sandbox.Sandbox, config layers) (flags []string) {
	const policy = "shell_environment_policy."
	included, _ := config.get(policy + "include_only").([]any)
	filters, _ := config.get(policy + "filters").(table)
	hasIncludeFilter := slices.Contains(slices.Collect(maps.Values(filters)), any("include"))
	for _, name := range slices.Sorted(maps.Keys(box.Env)) {
		flags = append(flags, settingFlag(policy+"set."+name, box.Env[name])...)
		if hasIncludeFilter {
			flags = append(flags, settingFlag(policy+"filters."+name, "include")...)
		}
		if len(included) > 0 {
			included = append(included, name)
		}
	}
	if len(included) > 0 {
		flags = append(flags, settingFlag(policy+"include_only", included)...)
	}
	return flags
}

// addSandbox adds the flags, the probe and the hooks of a confined agent.
func addSandbox(command *plugins.Command, hooks table, cfg types.AgentConfig, launch plugins.LaunchContext) ([]string, error) {
	flags, err := sandboxFlags(cfg, launch.Sandbox, readLayers(cfg, launch.Getenv))
	if err != nil {
		return nil, err
	}
	makeMountPoints(launch.Sandbox)
	// Patches get Codex's own TMPDIR. They must share one registry of mount points with its commands.
	command.Env = map[string]string{"TMPDIR": launch.Sandbox.Temp}
	test := `test ! -w "$0" && test -n "$` + sandbox.Variable + `"`
	command.Probe = slices.Concat([]string{"sandbox"}, flags, []string{"--", "/bin/sh", "-c", test, launch.Sandbox.Dir})
	addHook(hooks, "PreToolUse", "^Bash$", launch.Guard)
	addHook(hooks, "PermissionRequest", "^(Bash|apply_patch)$", launch.Guard)
	// Without a sandbox, these two tiers never ask about an MCP tool.
	switch cfg.Permission {
	case types.PermissionAutonomous:
		addHook(hooks, "PermissionRequest", "^mcp__", []string{"echo", permissionAnswer(nil)})
	case types.PermissionReadonly:
		addHook(hooks, "PermissionRequest", "^mcp__", []string{"echo", permissionAnswer(errors.New("this agent is readonly"))})
	}
	// Codex itself refuses a command for which one of the user's rules asks, since the guard could not tell.
	asks := table{"sandbox_approval": true, "mcp_elicitations": true, "rules": false}
	return append(flags, settingFlag("approval_policy", table{"granular": asks})...), nil
}

// Guard approves a removal, and refuses any other request. Codex's request looks the same if the model
// wants to leave the sandbox, so a removal first gets a lock.
func (Plugin) Guard(payload []byte, box *sandbox.Sandbox) string {
	event := kit.ParseJSON(payload)
	command := event.Get("tool_input.command").Str
	lock := lockStart + types.ShellWord(box.Dir) + lockEnd
	if event.Get("hook_event_name").Str == "PreToolUse" {
		makeMountPoints(box) // a cache may have been cleaned since the launch
		if !removal().MatchString(command) || kit.PatchedFiles(command) != nil {
			return ""
		}
		input := table{"command": lock + command}
		return hookOutput(table{"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": input})
	}
	if strings.HasPrefix(command, lock) && event.Get("tool_input.description").Str == "" {
		return permissionAnswer(nil)
	}
	return permissionAnswer(cmp.Or(kit.CheckEdits(box, event.Get("cwd").Str, kit.PatchedFiles(command)), errLeavesSandbox))
}

// permissionAnswer returns what a PermissionRequest hook prints to grant a request, or to refuse it.
func permissionAnswer(refusal error) string {
	decision := table{"behavior": "allow"}
	if refusal != nil {
		decision = table{"behavior": "deny", "message": refusal.Error()}
	}
	return hookOutput(table{"hookEventName": "PermissionRequest", "decision": decision})
}

func hookOutput(output table) string { return sortedJSON(table{"hookSpecificOutput": output}) }
