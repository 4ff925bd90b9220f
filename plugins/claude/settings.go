package claude

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"crux/plugins/internal/kit"

	"crux/pkg/types"
)

// settings is one of Claude Code's settings files. It adds the hooks and rules
// of each to those of the others.
type settings map[string]any

// givenSettings reads the --settings in the agent's args: JSON, or a file of it.
func givenSettings(cfg types.AgentConfig) (given settings, err error) {
	value, _ := kit.CutFlag(cfg.Args, "--settings")
	switch {
	case strings.HasPrefix(strings.TrimSpace(value), "{"):
		err = json.Unmarshal([]byte(value), &given)
	case value != "":
		given, err = readSettings(kit.InFolder(cfg.Workdir, value))
	}
	if err != nil {
		return nil, fmt.Errorf("--settings in args must be a JSON object or a file of one: %w", err)
	}
	return given, nil
}

func readSettings(path string) (s settings, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &s)
	}
	return s, err
}

func (s settings) section(name string) settings {
	section, _ := s[name].(map[string]any)
	return section
}

func (s settings) list(name string) []any {
	list, _ := s[name].([]any)
	return list
}

// forLaunch returns these settings with crux's hook and defaults, as JSON.
func (s settings) forLaunch(hook []string) (string, error) {
	merged := settings{
		// crux goes on after a limit; both doing so would run the turn twice.
		"autoContinueAtUsageLimit": false,
		// A suggestion costs a request, and without colours it looks like a draft.
		"promptSuggestionEnabled": false,
	}
	maps.Copy(merged, s)
	if len(hook) > 0 {
		hooks := settings{}
		maps.Copy(hooks, s.section("hooks"))
		ours := settings{"hooks": []settings{{"type": "command", "command": kit.ShellQuote(hook)}}}
		for _, event := range hookEvents {
			hooks[event] = append(slices.Clone(hooks.list(event)), ours)
		}
		merged["hooks"] = hooks
	}
	data, err := json.MarshalIndent(merged, "", "  ")
	return string(data), err
}
