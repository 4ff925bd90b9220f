package api

import (
	"encoding/json"
	"time"
)

// The calls about nodes, all of them the user's alone.
var (
	Invite = Call[InviteRequest, Invitation]{name: "invite"}
	Revoke = Call[NodeRequest, Node]{name: "revoke"}
	// Scan and Recon give what the commands of those names print as JSON on a node.
	Scan  = Call[NodeRequest, json.RawMessage]{name: "scan"}
	Recon = Call[NodeRequest, json.RawMessage]{name: "recon"}
)

// NodeState is how a node stands with its hub.
type NodeState string

// The states of a node.
const (
	NodeOnline  NodeState = "online"
	NodeOffline NodeState = "offline"
	NodeInvited NodeState = "invited"
	// NodeUnknown is a node that the team file names, and that has no invitation.
	NodeUnknown NodeState = "unknown"
)

// Node is another machine of the team's.
type Node struct {
	Name   string    `json:"name"`
	State  NodeState `json:"state"`
	Detail string    `json:"detail"`
	// Since is when it came into its state, as far as this supervisor has seen.
	Since time.Time `json:"since"`
	// Agents are those that the team file places on it.
	Agents []string `json:"agents"`
	// Messages and Requests count what waits for it while it is offline.
	Messages int `json:"messages"`
	Requests int `json:"requests"`
	// The rest is as the node last said. Version is that of its crux.
	Version          string   `json:"version"`
	Platform         string   `json:"platform"`
	Allow            []string `json:"allow"`
	MaxPermission    string   `json:"max_permission"`
	AcceptConnectors bool     `json:"accept_connectors"`
}

// InviteRequest asks for an invitation that lasts so long.
type InviteRequest struct {
	Node    string        `json:"node"`
	Expires time.Duration `json:"expires"`
}

// Invitation lets one machine join as a node.
type Invitation struct {
	Token   string    `json:"token"`
	Node    string    `json:"node"`
	Expires time.Time `json:"expires"`
}

// NodeRequest names a node. Fresh is for Scan, and the rest for Recon.
type NodeRequest struct {
	Node      string `json:"node"`
	Fresh     bool   `json:"fresh,omitempty"`
	Connector string `json:"connector,omitempty"`
	Semantic  bool   `json:"semantic,omitempty"`
}
