package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/cluster/node"
	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/connector/catalog"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/runner/pane"
	"crux/internal/setup"
	"crux/pkg/types"
)

// checkNode checks a folder that has joined a hub. team and statusErr come from fetchStatus.
// A node runs the plugins that it allows, and not the agents of its own team file, so
// checkNode replaces cfg.Agents with one agent for each of those plugins.
func checkNode(ctx context.Context, p project.Project, cfg *config.Config, team api.Team, statusErr error) []Finding {
	cfg.Agents = nil
	membership, err := node.LoadMembership(p)
	if err != nil {
		return []Finding{findingFromText("node", Failure, err.Error(), "join again with a new token")}
	}
	for _, plugin := range membership.Limits.Allow {
		cfg.Agents = append(cfg.Agents, setup.DefaultAgent(plugin, string(p)))
	}

	unknown := findingsPerAgent("agents", Warning, cfg.Agents, func(agent types.AgentConfig) []string {
		plugin, _ := pluginloader.ForAgent(agent.Plugin, cfg.Plugins) // an error is checkAgents' failure
		_, err := catalog.Find(plugin.Script, cfg.Root)
		isMissing := plugin.Script != "" && err != nil
		if !isMissing || membership.Limits.AcceptConnectors { // the hub may then send the connector
			return nil
		}
		return []string{"it is allowed, but this machine has no such plugin; " +
			"describe it under generic_plugins in .crux/config.yaml, or change --allow"}
	})
	found := checkAgents(ctx, cfg)
	if len(unknown) > 0 {
		found = slices.DeleteFunc(found, func(finding Finding) bool { return finding.Level == OK })
	}
	return slices.Concat(unknown, found, []Finding{checkHubConnection(p, membership, team, statusErr)})
}

func checkHubConnection(p project.Project, m node.Membership, team api.Team, statusErr error) Finding {
	const check = "node"
	who := fmt.Sprintf("%s of %s", m.Node, m.Team)
	isOnline := slices.ContainsFunc(team.Nodes, func(self api.Node) bool { return self.State == api.NodeOnline })
	switch {
	case statusErr == nil && isOnline:
		return okFinding(check, "%s is running, is connected to its hub, and allows %s", who, strings.Join(m.Limits.Allow, ", "))
	case statusErr == nil:
		return newFinding(check, Warning, fmt.Sprintf("%s is running, but cannot reach its hub at %s", who, transport.StripCredentials(m.URL)),
			"run `crux up` there and open its port in the firewall, or give `crux node join` another address with --url")
	case !errors.Is(statusErr, api.ErrNoSupervisor):
		return newFinding(check, Failure, fmt.Sprintf("%s gives no answer: %v", who, statusErr),
			"kill its process, and run `crux node join`")
	}
	if pane.HasRunningAgents(p) {
		return newFinding(check, Failure, who+" has crashed and left its agents running, so no message reaches them",
			"run `crux node join`, which adopts them")
	}
	return newFinding(check, Warning, who+" is not running", "run `crux node join`")
}
