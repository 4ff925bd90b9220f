package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crux/internal/sandbox"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// Claude Code passes each command, hook and MCP server, as one word, to the program that prefixVariable
// names. No rule allows its commands: the guard does, so that without hooks it asks as usual.

const (
	prefixVariable = "CLAUDE_CODE_SHELL_PREFIX"
	shellVariable  = "CLAUDE_CODE_SHELL"
	// projectVariable is set for hooks and MCP servers, but not for commands.
	projectVariable = "CLAUDE_PROJECT_DIR"
)

// unconfinableTools change the repository from Claude Code's own process, or write a plan in the home.
const unconfinableTools = "EnterWorktree,Agent(isolation:worktree),PowerShell,EnterPlanMode"

// lockLine is run before each command, in its shell, and stops one that has not come through the script.
// It stays with the conversation, so it holds only in a launch that sets lockVariable.
const (
	lockVariable = "CRUX_MUST_CONFINE"
	lockLine     = `[ -z "$` + lockVariable + `" ] || [ -n "$` + sandbox.Variable + `" ] || ` +
		`{ echo "crux: this command is not confined, so it may not run" >&2; exit 126; }`
)

// keepSettings is the answer to a ConfigChange hook that keeps a changed file from taking effect.
const keepSettings = `{"decision": "block"}`

var (
	commandTools = []string{"Bash", "Monitor"}
	editTools    = []string{"Edit", "MultiEdit", "Write", "NotebookEdit"}
	readTools    = []string{"Read", "Glob", "Grep"}
)

// sandboxSettings writes the script, and returns the settings that make Claude Code use it and the guard.
// The variables are set there, since the user's settings would override the environment.
func (s setup) sandboxSettings(launch plugins.LaunchContext) (settings, error) {
	if key := s.hookBan(); key != "" {
		return nil, hooksNeededError(key)
	}
	box := launch.Sandbox
	shell, err := kit.FindShell(s.getenv, s.variable(shellVariable), s.getenv("SHELL"))
	if err != nil {
		return nil, err
	}
	script, err := writeScript(box, shell, s.variable(prefixVariable))
	if err != nil {
		return nil, err
	}
	added := settings{
		"env":     map[string]any{prefixVariable: script, shellVariable: shell, "CLAUDE_CODE_TMPDIR": box.Temp, lockVariable: "1"},
		"sandbox": map[string]any{"enabled": false}, // its own would close the caches, and ask about each host
	}
	guard := kit.ShellQuote(launch.Guard)
	added = added.withHook("SessionStart", "", guard+" && echo "+kit.ShellQuote([]string{lockLine})+` >"$CLAUDE_ENV_FILE"`)
	// Otherwise a hook or a rule that the agent writes into its worktree would apply at once.
	added = added.withHook("ConfigChange", "project_settings|local_settings", kit.ShellQuote([]string{"echo", keepSettings}))
	return added.withHook("PreToolUse", strings.Join(slices.Concat(commandTools, editTools, readTools), "|"), guard), nil
}

func hooksNeededError(key string) error {
	return fmt.Errorf("the sandbox needs hooks, which Claude Code's settings (%s) switch off; allow them, or remove `sandbox: true`", key)
}

// writeScript returns the path of a script that confines commands, and runs hooks and MCP servers as they were.
// It keeps the user's own prefix, if there is one.
func writeScript(box *sandbox.Sandbox, shell, usersPrefix string) (string, error) {
	command := kit.ShellQuote([]string{shell, "-c"})
	other := "/bin/sh -c"
	if usersPrefix != "" {
		command = prefixCommand(usersPrefix)
		other = command
	}
	path, err := kit.WriteScript(box, "claude-prefix",
		kit.ProofLine(box),
		`case ${`+projectVariable+`:+other}:$1 in :* | *"&& pwd -P >|"*) exec `+kit.ShellQuote(box.Command())+" "+command+` "$1" ;; esac`,
		"exec "+other+` "$1"`)
	if err != nil || !strings.Contains(path, " -") {
		return path, err
	}
	link := filepath.Join(box.Temp, "claude-prefix") // Claude Code would split the path, as prefixCommand does
	return link, errors.Join(os.RemoveAll(link), os.Symlink(path, link))
}

// prefixCommand quotes a prefix as Claude Code does, which takes all from its last " -" for flags.
func prefixCommand(prefix string) string {
	if at := strings.LastIndex(prefix, " -"); at > 0 {
		return kit.ShellQuote([]string{prefix[:at]}) + prefix[at:]
	}
	return kit.ShellQuote([]string{prefix})
}

// askPatterns returns the patterns of the commands about which the user's own rules or hooks may ask. If one of
// Claude Code's checks asks about the same command, its request hides theirs.
func (s setup) askPatterns() (patterns []string) {
	if s.merged.hasCommandHook("PreToolUse") {
		return []string{"^(" + strings.Join(commandTools, "|") + "):"}
	}
	for _, rule := range s.merged.section("permissions").list("ask") {
		command, isCommand := strings.CutPrefix(fmt.Sprint(rule), "Bash(")
		if isCommand {
			literal := regexp.QuoteMeta(strings.TrimRight(command, " :*)"))
			patterns = append(patterns, strings.NewReplacer(`\*`, ".*", " ", `\s+`).Replace(literal))
		}
	}
	return patterns
}

// Guard allows commands and reads, and the edits that the sandbox would.
func (Plugin) Guard(payload []byte, box *sandbox.Sandbox) string {
	event := kit.ParseJSON(payload)
	tool := event.Get("tool_name").Str
	var refusal error
	switch {
	case slices.Contains(commandTools, tool):
		refusal = box.CheckCommand()
	case slices.Contains(editTools, tool):
		path := cmp.Or(event.Get("tool_input.file_path").Str, event.Get("tool_input.notebook_path").Str)
		refusal = box.CheckEdit(event.Get("cwd").Str, path)
	case !slices.Contains(readTools, tool):
		return ""
	}
	output := settings{"hookEventName": "PreToolUse", "permissionDecision": "allow"}
	if refusal != nil {
		output["permissionDecision"] = "deny"
		output["permissionDecisionReason"] = refusal.Error()
	}
	answer, _ := json.Marshal(settings{"hookSpecificOutput": output}) // strings cannot fail
	return string(answer)
}
