// Package pluginloader finds a plugin by its name, and fills in defaults for the optional
// interfaces that it does not implement. Start with Load.
package pluginloader

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crux/generic"
	"crux/plugins"
	"crux/plugins/claude"
	"crux/plugins/codex"
	"crux/plugins/gemini"
	"crux/plugins/opencode"
)

// adapters lists the Go adapters. A new one needs one line here.
var adapters = map[string]func() plugins.AgentPlugin{
	"claude":   func() plugins.AgentPlugin { return claude.New() },
	"codex":    func() plugins.AgentPlugin { return codex.New() },
	"gemini":   func() plugins.AgentPlugin { return gemini.New() },
	"opencode": func() plugins.AgentPlugin { return opencode.New() },
}

// Adapters returns the names of the Go adapters, sorted.
func Adapters() []string { return slices.Sorted(maps.Keys(adapters)) }

// Load returns the Go adapter or the regex plugin of that name.
func Load(name string, specs map[string]generic.Spec) (Plugin, error) {
	if spec, ok := specs[name]; ok {
		plugin, err := generic.New(spec)
		if err != nil {
			return Plugin{}, fmt.Errorf("plugin %s: %w", name, err)
		}
		return withDefaults(plugin), nil
	}
	if create, ok := adapters[strings.ToLower(name)]; ok {
		return withDefaults(create()), nil
	}
	known := append(Adapters(), slices.Sorted(maps.Keys(specs))...)
	return Plugin{}, fmt.Errorf("no plugin is named %q; use one of %s, or add it under generic_plugins",
		name, strings.Join(known, ", "))
}
