// Package config finds, checks and watches a project's team file,
// .crux/config.yaml.
//
// Loading runs no program, so it is safe on a project that was just cloned.
// The keys are rows of the tables in keys.go; a new one needs a row and a field.
package config

import (
	"time"

	"crux/generic"
	"crux/pkg/types"
)

// Config is a checked team file, with every default filled in.
type Config struct {
	// Path is the file, and Root the project's folder. Both are absolute.
	Path, Root string
	Project    struct{ Name string }
	// Agents is in the file's order, with replicas expanded. Env is as written:
	// see Expand.
	Agents []types.AgentConfig
	// Plugins holds generic_plugins by key.
	Plugins map[string]generic.Spec
	Routes  []Route
	Limits  Limits
	// Budget is the whole team's, and Prices is by the name of a model.
	Budget types.Budget
	Prices map[string]Price
	Notify Notify
	Work   Work
	Hub    Hub
	Keep   Keep
	// KeepAwake keeps the machine from idle sleep while work is pending.
	KeepAwake bool
	// Traffic.MaxSize bounds the stored exchanges, in bytes.
	Traffic struct{ MaxSize int64 }
}

// Limits bounds the work that a team may take on.
type Limits struct {
	// MaxHops is the depth of a chain of messages, each caused by the one before.
	MaxHops int
	// MaxAttempts is how often one message is tried against rate limits.
	MaxAttempts int
	// MaxQueue is the number of open messages in the whole team.
	MaxQueue int
	// MaxRate is the number of messages that one agent may send in a minute.
	MaxRate int
}

// Price is what a million tokens of each kind cost.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Notify says how a person hears that they are needed.
type Notify struct {
	Tmux, Bell, Desktop bool
	// Command is a program with its arguments; Webhook is a URL that may hold ${VAR}.
	Command []string
	Webhook string
	// On lists the causes to hear of; nil for all.
	On []types.NoticeCause
}

// Hub says how nodes reach the supervisor: through a NATS server of its own, or the
// user's. It is zero for a team on one machine.
type Hub struct {
	// Listen is HOST:PORT. Advertise is what invitations give in its place.
	Listen, Advertise string
	// URL holds the user's servers, parted by commas. Creds and CA are files.
	URL, Creds, CA string
}

// Keep holds the ages at which history is pruned.
type Keep struct{ Messages, Events, Traffic time.Duration }

// Work is the way from a task to the base branch.
type Work struct {
	// Base is the branch that tasks start from and land on; "" for the one checked out.
	Base string
	// Root is the absolute path of the folder for worktrees; "" for the default.
	Root string
	// Copy lists ignored files, or patterns of them, relative to the project's folder.
	Copy []string
	// Setup is a shell command that readies a worktree.
	Setup        string
	SetupTimeout time.Duration
	Gates        []Gate
	// Review is the role or the agent that reviews; "" for none.
	Review string
	// AutoMerge merges a task that has passed without a person's word.
	AutoMerge bool
	// Hooks runs the repository's commit hooks on each task.
	Hooks bool
	// Retries bounds the failed gates and conflicts that go back to a task's agent,
	// and Rounds its reviews.
	Retries, Rounds int
}

// Gate is a shell command that work has to pass.
type Gate struct {
	Name, Run string
	Timeout   time.Duration
}
