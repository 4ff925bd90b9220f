package pluginloader

import (
	"errors"
	"strings"

	"crux/generic"
	"crux/pkg/types"
	"crux/plugins"
)

// ForMember is Load for the plugin of an agent in a checked team file, where any
// other name is a Lua connector's.
func ForMember(name string, specs map[string]generic.Spec) (Plugin, error) {
	if _, isRegex := specs[name]; isRegex || adapters[name] != nil {
		return Load(name, specs)
	}
	script := strings.TrimPrefix(name, "lua:")
	complete := withDefaults(connector{Detector: readConnectorScreen, name: script})
	complete.Script = script
	// An agent keeps one record of its tokens, however it is reached.
	for _, create := range adapters {
		if adapter := withDefaults(create()); adapter.Connector() == script {
			complete.Metered = adapter.Metered
			return complete, nil
		}
	}
	complete.Checker = unmetered{}
	return complete, nil
}

// connector stands for a Lua connector among the plugins. Its host reports what
// the others read from a screen.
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

type unmetered struct{}

func (unmetered) Check(agent types.AgentConfig) []string {
	if agent.Budget.Tokens > 0 || agent.Budget.Cost > 0 {
		return []string{"crux cannot count this connector's tokens, so its budget never holds it; remove budget"}
	}
	return nil
}
