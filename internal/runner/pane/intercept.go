package pane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/internal/traffic"
	"crux/internal/traffic/proxy"
	"crux/pkg/types"
)

// interception is the part of a launch file that puts the agent behind a proxy.
type interception struct {
	proxy.Plan
	// Script, if set, is the connector that supplies the domains or the pattern if the config has none.
	Script *catalog.Script `json:"Script"`
}

// interception returns nil for an agent whose traffic is not recorded.
func (r *Runner) interception(agent types.AgentConfig) (*interception, error) {
	if !agent.Intercept {
		return nil, nil //nolint:nilnil // most agents have none
	}
	p := r.host.Project
	i := &interception{Plan: proxy.Plan{
		Agent: agent.Name, Domains: agent.InterceptDomains, Pattern: agent.InterceptPattern,
		Authority: p.State("proxy-ca.key"), Dir: r.path(), Store: p.State(traffic.File), Limit: r.spec.TrafficLimit,
		Log: p.LogFile(), Executable: r.host.Executable,
	}}
	name := r.spec.Plugin.Script
	if name == "" {
		name = r.spec.Plugin.Connector()
	}
	if name == "" {
		return i, nil
	}
	script, err := r.host.Received.Find(name, string(p))
	switch {
	case err != nil && len(i.Domains) == 0:
		return nil, fmt.Errorf("no hosts to intercept; add intercept_domains, since %w", err)
	case agent.Browser != (types.Browser{}) || drivesBrowser(script.Source):
		return nil, errors.New("a browser takes no proxy login or certificate from its environment, " +
			"so its traffic cannot be recorded; remove intercept")
	case err == nil:
		i.Script = &script
	}
	return i, nil
}

func drivesBrowser(source string) bool {
	return slices.ContainsFunc([]string{"praxis.cdp_", "praxis.devtools", "praxis.builtin.page"}, func(name string) bool {
		return strings.Contains(source, name)
	})
}

// start starts the proxy, and adds its settings to env. It runs in the agent's pane, since Lua never runs in the supervisor.
func (i *interception) start(env map[string]string, dir string) error {
	ask := func(function string, answer any) error {
		data, err := connector.Call(context.Background(), *i.Script, function, connector.CallOptions{Settings: session.Settings{Dir: dir}}, nil)
		if err == nil && json.Unmarshal(data, answer) != nil {
			return fmt.Errorf("%s: %s cannot return %.100s", i.Script.Path, function, data)
		}
		return err
	}
	if i.Script != nil && len(i.Domains) == 0 {
		if err := ask("intercept_domains", &i.Domains); err != nil {
			return err
		}
	}
	if i.Script != nil && i.Pattern == "" {
		if err := ask("intercept_url_pattern", &i.Pattern); err != nil {
			return err
		}
	}
	return proxy.Start(i.Plan, env)
}
