package gemini

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"crux/internal/fileutil"
	"crux/internal/fileutil/nesting"
	"crux/internal/sandbox"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// projectVariable is set for Gemini CLI's hooks. GEMINI_CLI is set for its commands.
const projectVariable = "GEMINI_PROJECT_DIR"

// dropExternalDiff renames a setting that Gemini CLI gives an empty value, with which `git diff` fails.
const dropExternalDiff = `n=0
while [ $n -lt "${GIT_CONFIG_COUNT:-0}" ]; do
	eval "[ \"\$GIT_CONFIG_KEY_$n=\$GIT_CONFIG_VALUE_$n\" != diff.external= ] || GIT_CONFIG_KEY_$n=crux.unused"
	n=$((n + 1))
done`

// addSandbox puts a script named bash first on PATH, where Gemini CLI looks for the shell of its commands and
// hooks. Hooks run as they were, and so does a program that starts with `#!/usr/bin/env bash`.
func addSandbox(command *plugins.Command, cfg types.AgentConfig, launch plugins.LaunchContext) error {
	box := launch.Sandbox
	bash, err := kit.FindShell(launch.Getenv)
	if err != nil {
		return err
	}
	run := kit.ShellQuote([]string{bash}) + ` "$@"`
	script, err := kit.WriteScript(box, "bash",
		`[ ! -f "$1" ] || exec `+run,
		kit.ProofLine(box),
		`[ -z "$`+projectVariable+`" ] || [ -n "$GEMINI_CLI" ] || exec `+run,
		dropExternalDiff,
		`PATH=${PATH#`+kit.ShellQuote([]string{filepath.Join(box.Dir, "bin") + ":"})+"}",
		"exec "+kit.ShellQuote(box.Command())+" "+run)
	command.PathFirst = filepath.Dir(script)
	command.Env["TMPDIR"] = box.Temp // its shell lists its background processes in a file there
	command.Unset = append(command.Unset, projectVariable)
	command.NeedsProof = true
	command.AlwaysAsk = askPatterns(cfg.Workdir, launch.Getenv)
	return err
}

// askPatterns returns a pattern for each rule in the user's policies that asks for a certain command.
func askPatterns(workdir string, getenv func(string) string) (patterns []string) {
	for _, path := range userPolicies(workdir, getenv) {
		files, _ := filepath.Glob(filepath.Join(escapeGlob(path), "*.toml"))
		for _, file := range append(files, path) {
			patterns = append(patterns, askPatternsIn(file)...)
		}
	}
	return patterns
}

func askPatternsIn(file string) (patterns []string) {
	var policy struct {
		Rule []struct {
			Decision, CommandRegex string
			CommandPrefix          any // a text, or a list of them
		}
	}
	data, _ := fileutil.ReadSettings(file)
	if nesting.TooDeepInTOML(string(data)) >= 0 || toml.Unmarshal(data, &policy) != nil {
		return nil // Gemini CLI says what is wrong with it
	}
	for _, rule := range policy.Rule {
		if rule.Decision != "ask_user" {
			continue
		}
		if rule.CommandRegex != "" {
			patterns = append(patterns, strings.TrimSuffix(rule.CommandRegex, `"`)) // it matches the command as JSON
		}
		prefixes, _ := rule.CommandPrefix.([]any)
		if prefix, isOne := rule.CommandPrefix.(string); isOne {
			prefixes = []any{prefix}
		}
		for _, prefix := range prefixes {
			patterns = append(patterns, regexp.QuoteMeta(fmt.Sprint(prefix)))
		}
	}
	return patterns
}

// Guard refuses an edit outside the sandbox, which may be in one of the user's includeDirectories.
func (Plugin) Guard(payload []byte, box *sandbox.Sandbox) string {
	event := kit.ParseJSON(payload)
	var refusal error
	switch event.Get("tool_name").Str {
	case "run_shell_command":
		refusal = box.CheckCommand()
	case "write_file", "replace":
		refusal = box.CheckEdit(event.Get("cwd").Str, event.Get("tool_input.file_path").Str)
	}
	if refusal == nil {
		return ""
	}
	answer, _ := json.Marshal(object{"decision": "deny", "reason": refusal.Error()}) // strings cannot fail
	return string(answer)
}
