package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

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
// hooks. Hooks run as they were, and so do the user's MCP servers and a program that starts with `#!/usr/bin/env bash`.
func addSandbox(command *plugins.Command, cfg types.AgentConfig, launch plugins.LaunchContext) error {
	box := launch.Sandbox
	bash, err := kit.FindShell(launch.Getenv)
	if err != nil {
		return err
	}
	run := kit.ShellQuote([]string{bash}) + ` "$@"`
	script, err := kit.WriteScript(box, "bash",
		`[ ! -f "$1" ] || exec `+run,
		serverLines(launch.Getenv, run),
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

// serverLines returns the lines that pass on the user's MCP servers whose command is bash.
func serverLines(getenv func(string) string, run string) string {
	var lines []string
	for _, raw := range readSettings(userFile(getenv)).MCPServers {
		var server struct {
			Command string
			Args    []string
		}
		if json.Unmarshal(raw, &server) == nil && server.Command == "bash" {
			lines = append(lines, `[ "$*" != `+kit.ShellQuote([]string{strings.Join(server.Args, " ")})+" ] || exec "+run)
		}
	}
	return strings.Join(lines, "\n")
}

// askPatterns returns the patterns of the calls about which the user's own rules or hooks may be asking. Gemini
// CLI's request does not say who asks.
func askPatterns(workdir string, getenv func(string) string) (patterns []string) {
	if hasCommandHook(userFile(getenv)) || hasCommandHook(ProjectFile(workdir)) {
		patterns = append(patterns, "^"+shellToolName)
	}
	for _, path := range userPolicies(workdir, getenv) {
		names, _ := fs.Glob(os.DirFS(path), "*.toml")
		for _, name := range append(names, "") { // the path may be a file itself
			patterns = append(patterns, askPatternsIn(filepath.Join(path, name))...)
		}
	}
	return patterns
}

// hasCommandHook reports whether a settings file has a hook that runs before commands, other than crux's.
func hasCommandHook(file string) bool {
	groups := kit.ParseJSON(readSettings(file).Hooks["BeforeTool"]).Array()
	return slices.ContainsFunc(groups, func(group gjson.Result) bool {
		matches, err := regexp.MatchString(group.Get("matcher").Str, shellToolName)
		return (matches || err != nil) && !strings.Contains(group.Raw, hookVariable) // "*" does not compile
	})
}

var jsonSyntax = kit.Pattern(`^.*"\w+" ?: ?"|^\^|"\W*$`)

func askPatternsIn(file string) (patterns []string) {
	var policy struct {
		Rule []struct {
			Decision, CommandRegex, ArgsPattern string
			CommandPrefix                       any // a text, or a list of them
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
		// These match the arguments as JSON, so the key and the quotes around the value are dropped.
		if pattern := cmp.Or(rule.CommandRegex, rule.ArgsPattern); pattern != "" {
			patterns = append(patterns, jsonSyntax().ReplaceAllString(pattern, ""))
		}
		prefixes, _ := rule.CommandPrefix.([]any)
		if prefix, isOne := rule.CommandPrefix.(string); isOne {
			prefixes = []any{prefix}
		}
		for _, prefix := range prefixes {
			patterns = append(patterns, strings.ReplaceAll(regexp.QuoteMeta(fmt.Sprint(prefix)), " ", `\s+`))
		}
	}
	return patterns
}

// Guard refuses an edit outside the sandbox, which may be in one of the user's includeDirectories.
func (Plugin) Guard(payload []byte, box *sandbox.Sandbox) string {
	event := kit.ParseJSON(payload)
	var refusal error
	switch event.Get("tool_name").Str {
	case shellToolName:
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
