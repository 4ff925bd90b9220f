package api

import (
	"time"

	"crux/pkg/types"
)

// The calls about one agent.
var (
	Inspect     = Call[AgentRequest, Inspection]{name: "inspect", forAgents: true}
	WatchScreen = Call[ScreenRequest, Screen]{name: "screen", forAgents: true}
	CurrentWork = Call[None, OpenWork]{name: "work", forAgents: true, isRead: true}
	Interrupt   = Call[AgentRequest, Agent]{name: "interrupt"}
	Pause       = Call[AgentRequest, Agent]{name: "pause"}
	Resume      = Call[AgentRequest, Agent]{name: "resume"}
	Restart     = Call[AgentRequest, Agent]{name: "restart"}
	Add         = Call[AgentRequest, Agent]{name: "add"}
	Remove      = Call[AgentRequest, Agent]{name: "remove"}
	// Screenshot returns a browser agent's page as a PNG.
	Screenshot = Call[AgentRequest, []byte]{name: "screenshot"}
)

// AgentRequest names an agent. Fresh is for Restart, and Like for Add.
type AgentRequest struct {
	Name  string `json:"name"`
	Fresh bool   `json:"fresh,omitempty"`
	Like  string `json:"like,omitempty"`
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
	// Since is when the agent entered its state. Message is the id of the message that it is working on.
	Since       time.Time `json:"since"`
	Message     string    `json:"message"`
	Overdue     bool      `json:"overdue"`
	NeedsPerson bool      `json:"needs_person"`
	Paused      bool      `json:"paused"`
	// WaitsFor is nil while the agent is working, or is idle and able to take a message.
	WaitsFor *types.WaitsFor `json:"waits_for"`
	// Held is true if the agent's queue waits for a resume: after a pause, an interrupt or repeated failures.
	Held bool `json:"held"`
	// Interrupted is the id of the agent's interrupted message, which a resume would cancel.
	Interrupted string `json:"interrupted"`
	// Cancelled is the id of the message that a resume cancelled. Only the response to Resume sets it.
	Cancelled string `json:"cancelled,omitempty"`
	// Intercept is true if the agent's API traffic is recorded.
	Intercept bool `json:"intercept"`
	// Worktree is true if the agent has a worktree, and so can take tasks.
	Worktree bool `json:"worktree"`
	// Sandbox is true if the agent runs, and its commands are confined.
	Sandbox bool `json:"sandbox"`
	// Node is the machine that runs the agent, to which Pane and PID refer. It is "" for the supervisor's machine.
	Node string `json:"node"`
	// Context is how full the agent's conversation is. An unknown count is 0.
	Context struct {
		Tokens int64 `json:"tokens"`
		Window int64 `json:"window"`
		// Full is true if the conversation no longer fits the model. The queue is then held until a fresh restart.
		Full bool `json:"full"`
	} `json:"context"`
}

// Inspection is an agent's screen, with what its plugin reads from it.
type Inspection struct {
	Agent  Agent   `json:"agent"`
	Screen string  `json:"screen"`
	Seen   Reading `json:"seen"`
}

// Reading is what a plugin reads from one screen.
type Reading struct {
	State  types.State `json:"state"`
	Draft  bool        `json:"draft"`
	Detail string      `json:"detail"`
	Rule   string      `json:"rule"`
	Lines  []string    `json:"lines"`
}

// ReadingOf returns the part of an observation that people are shown.
func ReadingOf(seen types.Observation) Reading {
	return Reading{
		State: seen.State, Draft: seen.Draft, Detail: seen.Detail, Rule: seen.Rule,
		Lines: append([]string{}, seen.Evidence...), // never null in JSON
	}
}

// ScreenRequest asks for an agent's screen. If After is set, the call blocks until Screen.Version differs from it.
type ScreenRequest struct {
	Name  string `json:"name"`
	After string `json:"after,omitempty"`
}

// Screen is an agent's pane in colour, without its blank last rows. It holds no
// control character.
type Screen struct {
	Lines   [][]Span `json:"lines"`
	Width   int      `json:"width"`
	Version string   `json:"version"`
}

// Span is a run of text in one style.
type Span struct {
	Text       string      `json:"text"`
	Foreground types.Color `json:"fg,omitempty"`
	Background types.Color `json:"bg,omitempty"`
	Bold       bool        `json:"bold,omitempty"`
	Dim        bool        `json:"dim,omitempty"`
	Reverse    bool        `json:"reverse,omitempty"`
}

// OpenWork is what the calling agent is in the middle of.
type OpenWork struct {
	Agent string `json:"agent"`
	Role  string `json:"role"`
	// CanMessage is null if it may address every role.
	CanMessage []string `json:"can_message"`
	// Current is the message that the agent is working on. Awaited are those that it sent and has no reply to yet.
	Current *types.Message  `json:"current"`
	Awaited []types.Message `json:"awaited"`
	// Task is the task that the agent is working on or reviewing, if any.
	Task *types.Task `json:"task"`
}
