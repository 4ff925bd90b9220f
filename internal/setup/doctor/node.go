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

// checkNode is for a folder that has joined a hub, with the outcome of fetchStatus. A
// node runs what it allows, and no agent of its own team file: those take their place in cfg.
func checkNode(ctx context.Context, p project.Project, cfg *config.Config, team api.Team, statusErr error) []Finding {
	cfg.Agents = nil
	membership, err := node.Stored(p)
	if err != nil {
		return []Finding{findingFromText("node", Failure, err.Error(), "join again with a new token")}
	}
	for _, plugin := range membership.Limits.Allow {
		cfg.Agents = append(cfg.Agents, setup.DefaultAgent(plugin, string(p)))
	}
	// What a node lacks, the hub may send.
	unknown := findingsPerAgent("agents", Warning, cfg.Agents, func(agent types.AgentConfig) []string {
		plugin, _ := pluginloader.ForMember(agent.Plugin, cfg.Plugins) // an error is checkAgents' failure
		if _, err := catalog.Find(plugin.Script, cfg.Root); plugin.Script == "" || err == nil || membership.Limits.AcceptConnectors {
			return nil
		}
		return []string{"it is allowed, and this machine has no such plugin; describe it under generic_plugins in .crux/config.yaml, or change --allow"}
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
	switch {
	case statusErr == nil && slices.ContainsFunc(team.Nodes, func(self api.Node) bool { return self.State == api.NodeOnline }):
		return okFinding(check, "%s is running, in reach of its hub, and allows %s", who, strings.Join(m.Limits.Allow, ", "))
	case statusErr == nil:
		return newFinding(check, Warning, fmt.Sprintf("%s is running, and does not reach its hub at %s", who, transport.Public(m.URL)),
			"run `crux up` there and let TCP through, or give `crux node join` another address with --url")
	case !errors.Is(statusErr, api.ErrNoSupervisor):
		return newFinding(check, Failure, fmt.Sprintf("%s gives no answer: %v", who, statusErr), "end its process, and run `crux node join`")
	}
	if pane.AgentsRun(p) {
		return newFinding(check, Failure, who+" has crashed and left its agents running, so no message reaches them", "`crux node join` adopts them")
	}
	return newFinding(check, Warning, who+" is not running", "run `crux node join`")
}
