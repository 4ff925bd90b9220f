package pluginloader

import (
	"errors"
	"strings"

	"crux/generic"
	"crux/pkg/types"
	"crux/plugins"
)

// ForAgent returns the plugin of an agent in a validated team file. Unlike Load, it takes an
// unknown name for a Lua connector.
func ForAgent(name string, specs map[string]generic.Spec) (Plugin, error) {
	if _, isRegex := specs[name]; isRegex || adapters[name] != nil {
		return Load(name, specs)
	}
	script := strings.TrimPrefix(name, "lua:")
	complete := withDefaults(connector{Detector: readConnectorScreen, name: script})
	complete.Script = script
	// An agent records its tokens in the same place whether an adapter or a connector drives it.
	for _, create := range adapters {
		adapter := withDefaults(create())
		if adapter.Connector() == script {
			complete.Metered = adapter.Metered
			return complete, nil
		}
	}
	complete.Checker = unmetered{}
	return complete, nil
}

// connector is the plugin of an agent that a Lua connector drives. It reads no screen, as the
// connector's host reports the state.
type connector struct {
	plugins.Detector
	name string
}

func readConnectorScreen(types.Screen) types.Observation {
	return types.Observation{State: types.StateUnknown, Rule: "a connector reports its own state"}
}

func (c connector) Name() string { return c.name }

func (connector) Read(screen types.Screen) types.Observation { return readConnectorScreen(screen) }

func (connector) LaunchCmd(types.AgentConfig) (string, []string, error) {
	return "", nil, errors.New("a connector has no command of its own; try it with `crux connectors test`")
}

func (connector) FormatMessage(msg types.Message) string {
	if msg.Raw {
		return msg.Text
	}
	return plugins.SenderLine(msg, "") + "\n" + msg.Text
}

func (connector) ParseOutput(output string) (types.AgentOutput, error) {
	return types.AgentOutput{Text: output}, nil
}

func (connector) Capabilities() []types.Capability { return []types.Capability{} }

func (connector) Traits() plugins.Traits {
	return plugins.Traits{FullScreen: true, SenderLine: true}
}

// unmetered is the Checker of a connector whose tokens crux cannot count.
type unmetered struct{}

func (unmetered) Check(agent types.AgentConfig) []string {
	if agent.Budget.Tokens > 0 || agent.Budget.Cost > 0 {
		return []string{"crux cannot count this connector's tokens, so its budget never holds it; remove budget"}
	}
	return nil
}
