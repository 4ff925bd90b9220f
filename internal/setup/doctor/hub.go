package doctor

import (
	"cmp"
	"net"
	"os"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/config"
	"crux/pkg/types"
)

// localAgents returns the agents that run on this machine. The others' programs, folders
// and variables are their nodes' own.
func localAgents(agents []types.AgentConfig) []types.AgentConfig {
	return slices.DeleteFunc(slices.Clone(agents), func(agent types.AgentConfig) bool { return agent.Node != "" })
}

// checkHub connects to nothing, as the addresses are the project's.
func checkHub(hub config.Hub, running bool) []Finding {
	const check = "hub"
	if hub == (config.Hub{}) {
		return nil
	}
	if hub.Listen == "" {
		for _, path := range []string{hub.Creds, hub.CA} {
			if info, err := os.Stat(path); path != "" && (err != nil || !info.Mode().IsRegular()) {
				return []Finding{newFinding(check, Failure, path+" is not a file", "put it there, or correct hub in the team file")}
			}
		}
		return []Finding{okFinding(check, "it uses your NATS servers, which `crux up` tries")}
	}
	if !running {
		listener, err := net.Listen("tcp", hub.Listen)
		if err != nil {
			return []Finding{newFinding(check, Failure, err.Error(), "give hub.listen an address of this machine, and a port that is free")}
		}
		_ = listener.Close() // nothing was accepted
	}
	address := cmp.Or(hub.Advertise, hub.Listen)
	if host, _, _ := net.SplitHostPort(address); host == "localhost" || net.ParseIP(host).IsLoopback() {
		return []Finding{okFinding(check, "nodes connect to %s, which another machine reaches only through a tunnel", address)}
	}
	return []Finding{okFinding(check, "nodes connect to %s; a firewall has to let TCP in there", address)}
}

// checkNodes can only warn, since the rest of the team works without a node.
func checkNodes(nodes []api.Node) (findings []Finding) {
	const check = "nodes"
	var online []string
	for _, node := range nodes {
		if node.State == api.NodeOnline {
			online = append(online, node.Name)
		} else {
			findings = append(findings, findingFromText(check, Warning, node.Detail, "run `crux node join` there, or `crux doctor` if it is running"))
		}
	}
	if len(online) > 0 {
		findings = append(findings, okFinding(check, "online: %s; `crux doctor` on each checks its machine", strings.Join(online, ", ")))
	}
	return findings
}
