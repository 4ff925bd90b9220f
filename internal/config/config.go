package config

import (
	"math"
	"time"

	"crux/generic"
	"crux/pkg/types"
)

// Config is a validated team file, with every default filled in. keys.go maps the file's
// keys to these fields.
type Config struct {
	// Path is the file, and Root is the project's folder. Both are absolute.
	Path, Root string
	Project    struct{ Name string }
	// Agents is in the file's order, with one entry for each replica. Variables in their
	// Env are not expanded yet: see Expand.
	Agents []types.AgentConfig
	// Plugins holds generic_plugins by key.
	Plugins map[string]generic.Spec
	Routes  []Route
	Limits  Limits
	// Budget is the budget of the whole team.
	Budget types.Budget
	// Prices is keyed by a model's name, or by a prefix of it.
	Prices map[string]Price
	Notify Notify
	Work   Work
	Hub    Hub
	Keep   Keep
	// KeepAwake prevents the machine's idle sleep while work is pending.
	KeepAwake bool
	// Traffic.MaxSize limits the recorded traffic, in bytes.
	Traffic struct{ MaxSize int64 }
}

// Limits limits the work that a team may take on.
type Limits struct {
	// MaxHops is the length of a chain of messages, each caused by the one before.
	MaxHops int
	// MaxAttempts is how many times a message is tried when it meets a rate limit.
	MaxAttempts int
	// MaxQueue is the number of open messages in the whole team.
	MaxQueue int
	// MaxRate is the number of messages that one agent may send in a minute.
	MaxRate int
}

// Price is what a million tokens of each kind cost.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

// Notify says how a person is notified that they are needed.
type Notify struct {
	Tmux, Bell, Desktop bool
	// Command is a program with its arguments.
	Command []string
	// Webhook is a URL, which may contain ${VAR}.
	Webhook string
	// On lists the causes to notify of; nil for all.
	On []types.NoticeCause
}

// Work holds the settings for tasks, which come from the keys worktrees, gates, review,
// merge, forge, tests, commit, tasks and sandbox.
type Work struct {
	// Base is the branch that tasks start from and are merged into; "" for the one checked out.
	Base string
	// Root is the absolute path of the folder for worktrees; "" for the default.
	Root string
	// Copy lists the ignored files to copy into a worktree, as paths or patterns relative
	// to the project's folder.
	Copy []string
	// Setup is a shell command that prepares a worktree.
	Setup        string
	SetupTimeout time.Duration
	// Teardown is a shell command that undoes what a task or its gates have started.
	Teardown string
	Gates    []Gate
	// Review is the role or the agent that reviews tasks; "" for none.
	Review string
	// Merge is what happens to a task that has passed.
	Merge MergeMode
	Forge Forge
	Tests Tests
	// Hooks runs the repository's commit hooks on each task.
	Hooks bool
	// Retries is how many failed gates and conflicts may go back to a task's agent.
	Retries int
	// Rounds is how many reviews of a task may ask for changes.
	Rounds int
	// HandOverAfter is the longest that a role's task stays with a parked agent; 0 for no limit.
	HandOverAfter time.Duration
	// ParallelMerges is how many merge candidates are gated at once; 0 for a number that suits the machine.
	ParallelMerges int
	// Writable lists the absolute paths that every sandbox may write, beyond the usual ones.
	Writable []string
}

// MergeMode is how a task's work reaches the base.
type MergeMode string

// The values of the key merge.
const (
	MergeAuto   MergeMode = "auto"   // crux merges it
	MergeManual MergeMode = "manual" // crux merges it when a person says so
	MergePR     MergeMode = "pr"     // crux opens a pull request
)

// Tests says what happens when a task changes existing tests.
type Tests struct {
	// Paths are the patterns of test files; nil for the usual names.
	Paths []string
	// AllowChanges lets a task be merged without a verdict, even if the base's tests fail on its code.
	AllowChanges bool
}

// Gate is a shell command that a task has to pass.
type Gate struct {
	Name, Run string
	Timeout   time.Duration
	// Retries is how many times it is run again before its failure counts.
	Retries int
	// IsExclusive lets only one exclusive gate run at a time in the whole team.
	IsExclusive bool
}

// Hub says how nodes reach the supervisor: through a NATS server inside it, or through
// the user's servers. It is zero for a team on one machine.
type Hub struct {
	// Listen is HOST:PORT. Advertise, if set, replaces it in invitations.
	Listen, Advertise string
	// URL lists the user's servers, separated by commas. Creds and CA are paths of files.
	URL, Creds, CA string
}

// Keep holds the ages at which history is pruned.
type Keep struct{ Messages, Events, Traffic time.Duration }

// Forever is the age in Keep for history that is never pruned.
const Forever time.Duration = math.MaxInt64
