// Package plugins defines the interfaces through which crux drives a kind of agent. The folders
// below it hold the built-in adapters, which implement them.
//
// Start with AgentPlugin, which is enough for a working adapter. The other interfaces are
// optional: each tells crux something that it would otherwise have to infer.
package plugins

import (
	"time"

	"crux/internal/sandbox"
	"crux/pkg/types"
)

// AgentPlugin adapts one kind of agent. Its methods do no I/O on the pane and
// must be safe for concurrent use.
//
// The Detect methods get the visible screen as plain text. When a turn ends,
// DetectRateLimit, DetectError and ParseOutput get that turn's output, without
// the echo of the message and without the closing prompt.
type AgentPlugin interface {
	Name() string
	LaunchCmd(cfg types.AgentConfig) (string, []string, error)
	DetectReady(paneContent string) bool
	DetectBusy(paneContent string) bool
	DetectError(paneContent string) (string, bool)
	DetectRateLimit(paneContent string) (time.Duration, bool)
	FormatMessage(msg types.Message) string
	ParseOutput(paneContent string) (types.AgentOutput, error)
	Capabilities() []types.Capability
}

// Reader reads a screen's colours, cursor and title as well as its text, so it can report drafts
// and dialogs. crux calls it instead of the Detect methods.
type Reader interface {
	Read(screen types.Screen) types.Observation
}

// Worker tells a full-screen agent's work from its animations, so that crux notices a stall.
type Worker interface {
	// Work returns the texts on a screen that only work can change. It leaves out rotating words
	// and tips, and so returns nothing for a screen that is half drawn or not understood.
	// crux itself ignores symbols, times, and any text that it has seen before in the turn.
	Work(screen types.Screen) []string
}

// Judge decides how a turn ended from its output, in place of DetectRateLimit,
// DetectError and ParseOutput.
type Judge interface {
	Judge(output string) Outcome
}

// Outcome is the result of one turn.
type Outcome struct {
	Ending types.Ending `json:"Ending"`
	Reply  string       `json:"Reply"`
	// Cut says why Reply is incomplete, if it is.
	Cut types.Cut `json:"Cut,omitempty"`
	// Error is the agent's text for the error or the limit. If a transcript has none for a failed
	// turn, crux takes it from the screen.
	Error string `json:"Error"`
	// Wait is how long a limit lasts. If it is zero, crux looks for a time in Error.
	Wait time.Duration `json:"Wait"`
	// Forgotten means that the agent removed the prompt from its conversation. A retry must then
	// send the prompt again, instead of asking the agent to continue.
	Forgotten bool `json:"Forgotten"`
	// HasCrashed means that the turn failed as its session died, though the program in the pane runs on.
	HasCrashed bool `json:"Crashed,omitempty"`
}

// Describer tells crux how an agent's interface differs from a plain prompt.
type Describer interface {
	Traits() Traits
}

// Traits are fixed properties of an agent's interface. A zero field means its default.
type Traits struct {
	// FullScreen is for an agent that redraws its screen around an input box and
	// takes bracketed pastes. crux does not look for its replies in the
	// scrollback: ParseOutput gets the visible screen, as a last resort.
	FullScreen bool
	// SenderLine means that the first line of FormatMessage names the sender. crux pastes that line
	// separately, so that it stays visible when the agent collapses a long paste.
	SenderLine bool
	// OnePaste pastes that line together with the rest. It is for an agent that could submit the
	// first of two pastes before it has read the second.
	OnePaste bool
	// ReportsEveryEnd is for an agent whose hook also reports errors and interrupts. crux then waits
	// Lag for the hook before it believes the screen about those.
	ReportsEveryEnd bool
	// QuickEnter is for an agent that accepts Enter as soon as it shows a paste. For others, crux
	// waits until the screen has settled.
	QuickEnter bool
	// LateTools is for an agent that shows its prompt before it has loaded crux's
	// tools, and would run a turn without them. crux then waits for both.
	LateTools bool
	// ReturnsPrompts is for an agent that puts a prompt back in its input when it, or one of the
	// user's hooks, refuses the prompt. crux then asks TurnSince whether the turn failed.
	ReturnsPrompts bool
	// StartsAlone is for an agent that can hang if another of its kind starts at the same time. crux
	// starts such agents one after another.
	StartsAlone bool
	// Settle is how long the screen must stay unchanged before a prompt counts; 25ms by default.
	Settle time.Duration
	// Lag is how long an agent can look idle after it has taken a prompt from its
	// input, or before it says how the turn ended; none by default.
	Lag time.Duration
	// Backoff is the first wait after a limit that names no time; 30s by default.
	Backoff time.Duration
	// InterruptKeys stop a turn, and ClearKeys empty the input. They are tmux key
	// names; C-c and C-u by default.
	InterruptKeys, ClearKeys []string
	// BackgroundKeys stop the subagents that InterruptKeys leave running; none by default.
	BackgroundKeys []string
}

// Launcher builds the whole launch, in place of LaunchCmd.
type Launcher interface {
	Launch(cfg types.AgentConfig, context LaunchContext) (Command, error)
}

// LaunchContext is what crux provides for one launch of an agent.
type LaunchContext struct {
	// Dir is a private folder for this agent's files, which outlives the launch.
	Dir string
	// ProgressFile is a file that the agent may write to, to report work that nothing else shows.
	ProgressFile string
	// Hook is a command that records its standard input for Hooked.ReadHook. It
	// prints nothing and always succeeds. It is nil if hooks are switched off.
	Hook []string
	// Recall is a command to run when a conversation starts or has been cleared or
	// compacted. It prints the agent's open work, if there is any, as
	// {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": TEXT}},
	// and always succeeds. It is nil if hooks are switched off.
	Recall []string
	// Permit is a PermissionRequest hook that approves the commands in AgentConfig.Allow, for an
	// agent that has no such rules of its own. It is nil if Allow is empty or hooks are switched
	// off.
	Permit []string
	// Tools is the command of crux's stdio MCP server, to be added under the name
	// "crux" with all its tools allowed. It is the same for every agent.
	Tools []string
	// Identity names the environment variables that identify the agent to Tools and Recall. One
	// holds a secret, so pass them on by name, and never write their values into a command line or a
	// file of the project.
	Identity []string
	// Session is the conversation to resume, or "" for a new one.
	Session string
	// Getenv reads the environment that the agent will have.
	Getenv func(string) string
	// Sandbox is set for a Confiner whose agent has one. Guard is then a hook that gives its standard
	// input to Confiner.Guard, and prints the answer. Both are set even if hooks are switched off.
	Sandbox *sandbox.Sandbox
	Guard   []string
}

// Command is a program to execute, with no shell.
type Command struct {
	Path string
	Args []string
	// Env and Unset change the environment. The agent's own config wins over both.
	Env   map[string]string
	Unset []string
	// PathFirst is a folder to put before the agent's PATH.
	PathFirst string
	// Session names the conversation, if the agent can resume one.
	Session string
	// Notice tells the user what the launch had to change outside Dir, or which feature it had to
	// leave out.
	Notice string
	// NoTools means that the agent's settings block crux's tools, so crux must not wait for them to
	// load.
	NoTools bool
	// SubmitKeys are the tmux key names that submit the input, if the user has bound Enter to
	// something else. InterruptKeys likewise replace those in Traits.
	SubmitKeys, InterruptKeys []string

	// A Confiner sets one of NeedsProof and Probe. NeedsProof means that, as the agent starts, it calls its
	// guard, and the script through which its commands pass. It gets no work until it has done both.
	NeedsProof bool
	// Probe holds arguments with which the program is run first. It must succeed only if commands are confined.
	Probe []string
	// AlwaysAsk holds regular expressions for the calls, as "Name: Subject", about which the user wants a person asked.
	AlwaysAsk []string
}

// Confiner has a Launch that sends the agent's commands through LaunchContext.Sandbox. The agent's own
// process stays outside, where it can save its conversation and renew its sign-in. crux confines the
// whole program of any other plugin.
type Confiner interface {
	// Guard returns the answer to a hook that runs before a tool, or "" for none. It refuses an edit outside
	// the sandbox.
	Guard(payload []byte, box *sandbox.Sandbox) string
}

// Recorded reads an agent's own transcript, for turns that no hook reported.
type Recorded interface {
	// TurnSince returns how the first turn that began at or after the given time
	// ended. It reports false if there is no such turn or it has not ended.
	TurnSince(session string, since time.Time, getenv func(string) string) (Outcome, bool)
}

// Locator finds an agent's current conversation when no hook has named it: the
// agent may choose the name itself, and a person can start a new one.
type Locator interface {
	// CurrentSession reports false if it cannot be sure, as a wrong answer would
	// give the agent a teammate's replies.
	CurrentSession(probe Probe) (string, bool)
}

// Probe is what crux knows about a running agent, from which a Locator finds its conversation.
type Probe struct {
	// Getenv reads the agent's environment.
	Getenv func(string) string
	// Workdir is where the agent runs, and PID is its pane's process.
	Workdir string
	PID     int
	Screen  types.Screen
	// Session is the last known conversation. SenderLine is the first line of the message whose turn
	// has just ended, which no other agent has received; it is "" after a person's turn.
	Session, SenderLine string
}

// Metered reads an agent's own record of the tokens that it has used.
type Metered interface {
	// Usage returns the running totals of a conversation, its subagents included.
	Usage(session string, getenv func(string) string) (types.Usage, bool)
}

// Checker knows which settings an agent cannot enforce, for `crux check`.
type Checker interface {
	// Check returns warnings, each with its fix. It looks at cfg alone.
	Check(cfg types.AgentConfig) []string
}

// Advisor knows what can be wrong with an agent's set-up, for `crux doctor`.
type Advisor interface {
	// Advise returns warnings, each with its fix. It runs no program.
	Advise(cfg types.AgentConfig, getenv func(string) string) []string
}

// Connected names the Lua connector for the same agent. crux uses that connector to find the
// program when it is not on PATH.
type Connected interface {
	// Connector returns the connector's short name, such as "claudecode".
	Connector() string
}
