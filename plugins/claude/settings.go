package claude

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crux/internal/fileutil"
	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
)

// settings is the content of one of Claude Code's settings files.
type settings map[string]any

// settingsFromArgs reads the --settings in the agent's args: JSON, or a file of it.
func settingsFromArgs(cfg types.AgentConfig) (given settings, err error) {
	value, _ := kit.CutFlag(cfg.Args, "--settings")
	switch {
	case strings.HasPrefix(strings.TrimSpace(value), "{"):
		err = json.Unmarshal([]byte(value), &given)
	case value != "":
		given, err = readSettings(kit.ResolvePath(cfg.Workdir, value))
	}
	if err != nil {
		return nil, fmt.Errorf("--settings in args must be a JSON object or a file of one: %w", err)
	}
	return given, nil
}

func readSettings(path string) (s settings, err error) {
	data, err := fileutil.ReadSettings(path)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &s)
	return s, err
}

// asSettings returns a JSON object, and an empty one for any other value.
func asSettings(value any) settings {
	object, _ := value.(map[string]any)
	return object
}

func (s settings) section(name string) settings { return asSettings(s[name]) }

func (s settings) list(name string) []any {
	list, _ := s[name].([]any)
	return list
}

// withItems returns a copy with more items in one list of one section.
func (s settings) withItems(section, list string, items ...any) settings {
	part := map[string]any{}
	maps.Copy(part, s.section(section))
	part[list] = slices.Concat(settings(part).list(list), items)
	merged := maps.Clone(s)
	merged[section] = part
	return merged
}

// withHook returns a copy with one more hook. The matcher "" stands for every tool.
func (s settings) withHook(event, matcher, command string) settings {
	group := settings{"hooks": []settings{{"type": "command", "command": command}}}
	if matcher != "" {
		group["matcher"] = matcher
	}
	return s.withItems("hooks", event, group)
}

// forLaunch returns these settings with crux's defaults, hooks and rules, as JSON.
func (s settings) forLaunch(launch plugins.LaunchContext, allow []string) (string, error) {
	merged := settings{
		// crux itself continues after a limit. If both did, the turn would run twice.
		"autoContinueAtUsageLimit": false,
		// A suggestion costs a request, and without colours it looks like a draft.
		"promptSuggestionEnabled": false,
	}
	maps.Copy(merged, s)
	if len(launch.Hook) > 0 {
		for _, event := range hookEvents {
			merged = merged.withHook(event, "", kit.ShellQuote(launch.Hook))
		}
	}
	if len(launch.Recall) > 0 {
		merged = merged.withHook("SessionStart", "", kit.ShellQuote(launch.Recall)) // which also follows /clear and compaction
	}
	if len(launch.Tools) > 0 {
		merged = merged.withItems("permissions", "allow", "mcp__"+serverName)
	}
	for _, command := range allow {
		merged = merged.withItems("permissions", "allow", commandRule(command))
	}
	data, err := json.MarshalIndent(merged, "", "  ")
	return string(data), err
}

// commandRule allows a command with any further arguments. In this form of rule, a
// star in the command is no wildcard.
func commandRule(command string) string {
	return "Bash(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(command) + ":*)"
}

const serverName = "crux"

// toolsConfig is the --mcp-config for crux's tools.
func toolsConfig(launch plugins.LaunchContext) (string, error) {
	env := map[string]string{}
	for _, name := range launch.Identity {
		env[name] = "${" + name + "}" // Claude Code expands it
	}
	data, err := json.MarshalIndent(settings{"mcpServers": settings{serverName: settings{
		"command": launch.Tools[0], "args": append([]string{}, launch.Tools[1:]...), "env": env,
		// Otherwise the model sees only the tools' names, and must search for each.
		"alwaysLoad": true,
		// This wins over an MCP_TOOL_TIMEOUT that would cut a wait short.
		"timeout": (2 * time.Minute).Milliseconds(),
	}}}, "", "  ")
	return string(data), err
}
