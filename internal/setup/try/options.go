package try

import (
	"strings"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/setup"
	"crux/pkg/types"
)

// OptionsFor loads a plugin, and picks the settings of the first local agent that uses it.
// If no agent does, it picks the default settings, and isInTeam is false.
func OptionsFor(cfg *config.Config, name string) (options Options, isInTeam bool, err error) {
	options.Plugin, err = pluginloader.Load(name, cfg.Plugins)
	if err != nil {
		return options, false, types.Invalidf("%v", err)
	}
	if _, isRegex := cfg.Plugins[name]; !isRegex {
		name = strings.ToLower(name)
	}
	for _, agent := range cfg.Agents {
		if agent.Plugin == name && agent.Node == "" {
			options.Agent = agent
			return options, true, nil
		}
	}
	options.Agent = setup.DefaultAgent(name, cfg.Root)
	return options, false, nil
}
