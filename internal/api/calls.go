// Package api is the supervisor's one interface: JSON over HTTP on a Unix
// socket. Each Call is declared once, and gives both the client's and the
// server's side.
package api

import (
	"time"

	"crux/pkg/types"
)

// The calls that an agent's token may make.
var (
	Status    = Call[StatusRequest, Team]{name: "status", open: true}
	Send      = Call[types.SendRequest, []types.Message]{name: "send", open: true}
	Wait      = Call[WaitRequest, WaitResult]{name: "wait", open: true}
	Messages  = Call[types.MessageFilter, []types.Message]{name: "messages", open: true}
	Events    = Call[EventsRequest, []types.Event]{name: "events", open: true}
	Inspect   = Call[AgentRequest, Inspection]{name: "inspect", open: true}
	Collect   = Call[MessageRequest, Collected]{name: "collect", open: true}
	Decide    = Call[types.SendRequest, types.Message]{name: "decide", open: true}
	Work      = Call[None, OpenWork]{name: "work", open: true}
	Spent     = Call[UsageRequest, Usage]{name: "usage", open: true}
	Approvals = Call[None, []Approval]{name: "approvals", open: true}
)

// The calls that are the user's alone.
var (
	Up        = Call[UpRequest, Team]{name: "up"}
	Down      = Call[None, None]{name: "down"}
	Reload    = Call[None, Reloaded]{name: "reload"}
	Approve   = Call[MessageRequest, Approval]{name: "approve"}
	Deny      = Call[MessageRequest, Approval]{name: "deny"}
	Cancel    = Call[MessageRequest, types.Message]{name: "cancel"}
	Retry     = Call[MessageRequest, types.Message]{name: "retry"}
	Interrupt = Call[AgentRequest, Agent]{name: "interrupt"}
	Pause     = Call[AgentRequest, Agent]{name: "pause"}
	Resume    = Call[AgentRequest, Agent]{name: "resume"}
	Restart   = Call[AgentRequest, Agent]{name: "restart"}
	Add       = Call[AgentRequest, Agent]{name: "add"}
	Remove    = Call[AgentRequest, Agent]{name: "remove"}
	// Screenshot gives a browser agent's page as a PNG.
	Screenshot = Call[AgentRequest, []byte]{name: "screenshot"}
)

// None is the input or output of a call that has none.
type None struct{}

// StatusRequest asks for the team at once, or, with After, as soon as its
// Version is another.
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
	// Node is set where a node answers in the supervisor's place, of its own agents alone.
	Node string `json:"node,omitempty"`
	// Pending lists saved changes that wait for `crux reload`.
	Pending []string `json:"pending"`
	// Problems lists what is wrong with the saved config or with the store.
	Problems []string `json:"problems"`
	// Notices holds the latest events of kind notice.
	Notices []types.Event `json:"notices"`
	Version uint64        `json:"version"`
}

// Agent is one member of a Team.
type Agent struct {
	Name         string             `json:"name"`
	Role         string             `json:"role"`
	Plugin       string             `json:"plugin"`
	Capabilities []types.Capability `json:"capabilities"`
	State        types.State        `json:"state"`
	Detail       string             `json:"detail"`
	Draft        bool               `json:"draft"`
	Pane         string             `json:"pane"`
	PID          int                `json:"pid"`
	Queued       int                `json:"queued"`
	Restarts     int                `json:"restarts"`
	Until        *time.Time         `json:"until"`
	// Since is when it came into its state, and Message the id of the one it has.
	Since       time.Time `json:"since"`
	Message     string    `json:"message"`
	Overdue     bool      `json:"overdue"`
	NeedsPerson bool      `json:"needs_person"`
	Paused      bool      `json:"paused"`
	// WaitsFor is nil while it works, and while it is idle with nothing in its way.
	WaitsFor *types.WaitsFor `json:"waits_for"`
	// Held says that its queue waits for a resume: after a pause, an interrupt or a run of errors.
	Held bool `json:"held"`
	// Interrupted is the id of its message if that was interrupted, which a resume cancels.
	Interrupted string `json:"interrupted"`
	// Cancelled is the id of the message that a resume has cancelled, in the answer to that call alone.
	Cancelled string `json:"cancelled,omitempty"`
	// Intercept says that its API traffic is recorded.
	Intercept bool `json:"intercept"`
	// Worktree says that it has one, and so takes tasks.
	Worktree bool `json:"worktree"`
	// Node is the machine that it runs on, of which Pane and PID are; "" for the supervisor's.
	Node string `json:"node"`
	// Context is how full its conversation is; a count is 0 where it is not known.
	Context struct {
		Tokens int64 `json:"tokens"`
		Window int64 `json:"window"`
		// Full says that it no longer fits the model, which holds the queue until a fresh restart.
		Full bool `json:"full"`
	} `json:"context"`
}

// UpRequest brings a running supervisor up to date with a new `crux up`.
type UpRequest struct {
	Environ []string `json:"environ"`
	Watch   bool     `json:"watch"`
}

// Reloaded lists what a reload changed.
type Reloaded struct {
	Applied []string `json:"applied"`
}

// WaitRequest waits for a message to end or, with no ID, for the team to be idle.
// It returns early when a person is needed for another reason than Known.
type WaitRequest struct {
	ID    string `json:"id,omitempty"`
	Known string `json:"known,omitempty"`
	// Thread also waits for all that the message led to. The result is then its
	// agent's last word: the reply to the last message that brought it a teammate's.
	Thread bool `json:"thread,omitempty"`
}

// WaitResult has Needed set if the wait is not over, and says there what for.
type WaitResult struct {
	Message types.Message `json:"message"`
	Needed  string        `json:"needed,omitempty"`
	// Optional says that deny_after answers what is Needed if nobody else does.
	Optional bool `json:"optional,omitempty"`
	// Delegated says that the message's agent has handed on work that is still open.
	Delegated bool `json:"delegated,omitempty"`
}

// EventsRequest asks for the events after one; with Wait, for at least one.
type EventsRequest struct {
	After int64 `json:"after"`
	Wait  bool  `json:"wait,omitempty"`
	// Last skips all but the newest so many.
	Last int64 `json:"last,omitempty"`
}

// MessageRequest names a message or an Approval.
type MessageRequest struct {
	ID string `json:"id"`
}

// AgentRequest names an agent. Fresh is for Restart, and Like for Add.
type AgentRequest struct {
	Name  string `json:"name"`
	Fresh bool   `json:"fresh,omitempty"`
	Like  string `json:"like,omitempty"`
}

// Inspection is an agent's screen and the reading of it.
type Inspection struct {
	Agent  Agent   `json:"agent"`
	Screen string  `json:"screen"`
	Seen   Reading `json:"seen"`
}

// Reading is what a plugin makes of one screen.
type Reading struct {
	State  types.State `json:"state"`
	Draft  bool        `json:"draft"`
	Detail string      `json:"detail"`
	Rule   string      `json:"rule"`
	Lines  []string    `json:"lines"`
}

// ReadingOf returns the part of an observation that people are shown.
func ReadingOf(seen types.Observation) Reading {
	return Reading{State: seen.State, Draft: seen.Draft, Detail: seen.Detail, Rule: seen.Rule, Lines: append([]string{}, seen.Evidence...)}
}

// Approval is something that a blocked agent asks of a person.
type Approval struct {
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	Summary string `json:"summary"`
	// Answers lists which of "approve" and "deny" crux can give. With neither, the
	// dialog has to be answered in the pane.
	Answers []string  `json:"answers"`
	Since   time.Time `json:"since"`
	// Away names the agent's node while that is out of reach, and can take no answer.
	Away string `json:"away"`
}

// Collected answers an agent that takes the reply to its message from a wait.
type Collected struct {
	// Carrier is set if that message has brought the reply already.
	Carrier string `json:"carrier"`
}

// OpenWork is what the calling agent is in the middle of.
type OpenWork struct {
	Agent string `json:"agent"`
	Role  string `json:"role"`
	// CanMessage is null if it may address every role.
	CanMessage []string `json:"can_message"`
	// Current is the message of its turn, and Awaited its own that it has no reply to yet.
	Current *types.Message  `json:"current"`
	Awaited []types.Message `json:"awaited"`
	// Task is the one that it holds, if any.
	Task *types.Task `json:"task"`
}

// UsageRequest asks for what has been used since a time.
type UsageRequest struct {
	Since time.Time `json:"since,omitzero"`
}

// Usage is what `crux usage --json` prints.
type Usage struct {
	Total   Spending   `json:"total"`
	Agents  []Spending `json:"agents"`
	Roles   []Spending `json:"roles"`
	Threads []Spending `json:"threads"`
	// Unpriced lists the models whose tokens no cost includes.
	Unpriced []string `json:"unpriced"`
}

// Spending is the tokens of one agent, role or thread.
type Spending struct {
	Name string `json:"name"`
	types.Tokens
	Sum int64 `json:"tokens"`
	// Cost is null unless the config has a price for a model that was used.
	Cost *float64 `json:"cost"`
}
