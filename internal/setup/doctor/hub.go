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

// localAgents returns the agents that run on this machine. The programs, folders and
// variables of the others can only be checked on their nodes.
func localAgents(agents []types.AgentConfig) []types.AgentConfig {
	return slices.DeleteFunc(slices.Clone(agents), func(agent types.AgentConfig) bool { return agent.Node != "" })
}

// checkHub makes no connection, since the addresses come from the project, which may not be trusted.
func checkHub(hub config.Hub, isRunning bool) []Finding {
	const check = "hub"
	if hub == (config.Hub{}) {
		return nil
	}
	if hub.Listen == "" {
		for _, path := range []string{hub.Creds, hub.CA} {
			if path == "" {
				continue
			}
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				return []Finding{newFinding(check, Failure, path+" is not a file", "put it there, or correct hub in the team file")}
			}
		}
		return []Finding{okFinding(check, "it uses your NATS servers; `crux up` connects to them, and doctor does not")}
	}
	if !isRunning {
		if err := tryListen("tcp", hub.Listen); err != nil {
			const fix = "give hub.listen an address of this machine, and a port that is free"
			return []Finding{newFinding(check, Failure, err.Error(), fix)}
		}
	}
	address := cmp.Or(hub.Advertise, hub.Listen)
	host, _, _ := net.SplitHostPort(address)
	if host == "localhost" || net.ParseIP(host).IsLoopback() {
		return []Finding{okFinding(check, "nodes connect to %s, which another machine reaches only through a tunnel", address)}
	}
	return []Finding{okFinding(check, "nodes connect to %s; your firewall must allow TCP connections to it", address)}
}

// checkNodes can only warn, since the rest of the team works without a node.
func checkNodes(nodes []api.Node) (findings []Finding) {
	const check = "nodes"
	var online []string
	for _, node := range nodes {
		if node.State == api.NodeOnline {
			online = append(online, node.Name)
		} else {
			const fix = "run `crux node join` there, or `crux doctor` if it is running"
			findings = append(findings, findingFromText(check, Warning, node.Detail, fix))
		}
	}
	if len(online) > 0 {
		findings = append(findings, okFinding(check, "online: %s; to check a node, run `crux doctor` on it", strings.Join(online, ", ")))
	}
	return findings
}
