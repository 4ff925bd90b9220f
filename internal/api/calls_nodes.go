package api

import (
	"encoding/json"
	"time"
)

// The calls about nodes.
var (
	Invite = Call[InviteRequest, Invitation]{name: "invite"}
	Revoke = Call[NodeRequest, Node]{name: "revoke"}
	// Scan and Recon run the commands of those names on a node, and return their JSON output.
	Scan  = Call[NodeRequest, json.RawMessage]{name: "scan"}
	Recon = Call[NodeRequest, json.RawMessage]{name: "recon"}
)

// NodeState is the state of a node's connection to its hub.
type NodeState string

// The states of a node.
const (
	NodeOnline  NodeState = "online"
	NodeOffline NodeState = "offline"
	NodeInvited NodeState = "invited"
	// NodeUnknown is a node that the team file names, and that has no invitation.
	NodeUnknown NodeState = "unknown"
)

// Node is another machine that runs agents of the team.
type Node struct {
	Name   string    `json:"name"`
	State  NodeState `json:"state"`
	Detail string    `json:"detail"`
	// Since is when the node entered its state, as far as this supervisor has seen.
	Since time.Time `json:"since"`
	// Agents are those that the team file places on it.
	Agents []string `json:"agents"`
	// Messages and Requests count the messages and approvals that wait for the node while it is offline.
	Messages int `json:"messages"`
	Requests int `json:"requests"`
	// The remaining fields are as the node last reported them. Version is the version of its crux.
	Version          string   `json:"version"`
	Platform         string   `json:"platform"`
	Allow            []string `json:"allow"`
	MaxPermission    string   `json:"max_permission"`
	AcceptConnectors bool     `json:"accept_connectors"`
}

// InviteRequest asks for an invitation that is valid for the duration Expires.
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
