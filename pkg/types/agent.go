// Package types holds the data types that every part of crux shares. It imports no other package of crux.
//
// A plugin needs agent.go (an agent's settings and states) and screen.go (a pane's screen, and what is
// read from it). message.go, task.go, event.go, request.go and wait.go are what the API sends to clients.
package types

import "time"

// AgentConfig describes one member of the team, with every default filled in.
type AgentConfig struct {
	Name         string     `json:"Name"`
	Plugin       string     `json:"Plugin"`
	Role         string     `json:"Role"`
	Permission   Permission `json:"Permission"`
	Model        string     `json:"Model"`
	Instructions string     `json:"Instructions"`
	Args         []string   `json:"Args"`
	// Command is the program of an ACP agent, with its arguments.
	Command []string `json:"Command"`
	// Env is added to the agent's environment. A plugin sees it with ${VAR}
	// already expanded.
	Env map[string]string `json:"Env"`
	// Unset names variables to remove from the agent's environment.
	Unset []string `json:"Unset"`
	// Workdir is an absolute path.
	Workdir      string        `json:"Workdir"`
	Restart      RestartPolicy `json:"Restart"`
	StartTimeout time.Duration `json:"StartTimeout"`
	TurnTimeout  time.Duration `json:"TurnTimeout"`
	// StallTimeout is how long a task's turn may show no progress; 0 for no limit.
	StallTimeout time.Duration `json:"StallTimeout,omitempty"`
	// Allow lists commands that need no approval, each with any further arguments.
	Allow []string `json:"Allow"`
	// NoHooks installs no hooks in the agent, so that crux relies on its screen and its transcript.
	NoHooks bool `json:"NoHooks"`
	// DenyAfter is how long a request for approval may wait before crux denies it; 0 for no limit.
	DenyAfter time.Duration `json:"DenyAfter"`
	// CanMessage lists the roles that the agent may address; nil for all.
	CanMessage []string `json:"CanMessage"`
	// Account names the quota that the agent shares with others; "" for none.
	Account string  `json:"Account"`
	Budget  Budget  `json:"Budget"`
	Browser Browser `json:"Browser"`
	// Worktree gives the agent a git worktree of its own. KeepContext lets it start
	// a task in its current conversation, instead of in a new one.
	Worktree    bool `json:"Worktree"`
	KeepContext bool `json:"KeepContext"`
	// Sandbox runs the agent's commands unasked, and confined to the folders that its work needs.
	Sandbox bool `json:"Sandbox,omitempty"`
	// Reviewing is set by crux while the agent runs in the checkout of a task that it reviews.
	Reviewing bool `json:"Reviewing"`
	// IsDrafter is set by crux for the copy of an agent that drafts a plan, in a checkout that is discarded.
	IsDrafter bool `json:"-"`
	// Intercept records the agent's API traffic. InterceptDomains and InterceptPattern,
	// if set, override the hosts and the URLs that its connector would record.
	Intercept        bool     `json:"Intercept"`
	InterceptDomains []string `json:"InterceptDomains"`
	InterceptPattern string   `json:"InterceptPattern"`
	// Node names the machine that runs the agent; "" for the supervisor's.
	Node string `json:"Node"`
}

// Permission is how much an agent may do without asking a person.
type Permission string

// The permission tiers, narrowest first.
const (
	PermissionReadonly   Permission = "readonly"
	PermissionStandard   Permission = "standard"
	PermissionElevated   Permission = "elevated"
	PermissionAutonomous Permission = "autonomous"
)

// RestartPolicy says after which exits an agent is started again.
type RestartPolicy string

// The restart policies.
const (
	RestartOnFailure RestartPolicy = "on-failure"
	RestartAlways    RestartPolicy = "always"
	RestartNever     RestartPolicy = "never"
)

// Capability is a kind of work that an agent can do.
type Capability string

// The capabilities that crux has names for.
const (
	CapCodeGeneration Capability = "code_generation"
	CapFileEditing    Capability = "file_editing"
	CapCodeReview     Capability = "code_review"
	CapShellExecution Capability = "shell_execution"
)

// State is what an agent is doing.
type State string

// The states of an agent.
const (
	StateStarting    State = "starting"
	StateReady       State = "ready"
	StateBusy        State = "busy"
	StateBlocked     State = "blocked" // waits for a person
	StateRateLimited State = "rate_limited"
	StateError       State = "error"
	StateExited      State = "exited"
	StateUnknown     State = "unknown"
)

// AgentOutput is an agent's reply, without echo, spinner or prompt.
type AgentOutput struct {
	Text string
	// Cut reports that the start of the reply was lost.
	Cut bool
}
