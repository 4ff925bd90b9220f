package api

import "crux/pkg/types"

// The calls about the team as a whole.
var (
	Status = Call[StatusRequest, Team]{name: "status", forAgents: true, isRead: true}
	Events = Call[EventsRequest, []types.Event]{name: "events", forAgents: true, isRead: true}
	Up     = Call[UpRequest, Team]{name: "up"}
	Down   = Call[None, None]{name: "down"}
	Reload = Call[None, ReloadResult]{name: "reload"}
)

// StatusRequest asks for the team's status. If After is set, the call blocks until Team.Version differs from it.
type StatusRequest struct {
	After uint64 `json:"after,omitempty"`
}

// Team is what `crux status --json` prints.
type Team struct {
	Project    string `json:"project"`
	Supervisor struct {
		PID int `json:"pid"`
	} `json:"supervisor"`
	Tmux struct {
		Socket  string `json:"socket"`
		Session string `json:"session"`
	} `json:"tmux"`
	Agents []Agent `json:"agents"`
	Nodes  []Node  `json:"nodes"`
	// Node is set if a node answered instead of the supervisor. Agents then lists only that node's agents.
	Node string `json:"node,omitempty"`
	// Pending lists saved changes that wait for `crux reload`.
	Pending []string `json:"pending"`
	// Problems lists what is wrong with the saved config or with the store.
	Problems []string `json:"problems"`
	// Notices holds the latest events of kind notice.
	Notices []types.Event `json:"notices"`
	Version uint64        `json:"version"`
}

// EventsRequest asks for the events whose Seq is above After. With Wait, the call blocks until there is one.
type EventsRequest struct {
	After int64 `json:"after"`
	Wait  bool  `json:"wait,omitempty"`
	// Last, if set, limits the result to that many of the newest events.
	Last int64 `json:"last,omitempty"`
}

// UpRequest passes the environment and options of a new `crux up` to a supervisor that is already running.
type UpRequest struct {
	Environ []string `json:"environ"`
	Watch   bool     `json:"watch"`
}

// ReloadResult lists what a reload changed.
type ReloadResult struct {
	Applied []string `json:"applied"`
}
