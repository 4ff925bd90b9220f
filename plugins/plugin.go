// Package plugins defines what crux needs to know about a kind of agent.
//
// AgentPlugin is enough for a working adapter. The other interfaces are
// optional, and each makes one thing exact that crux would otherwise infer.
package plugins

import (
	"time"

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

// Reader reads colours, cursor and title as well as text, and so can report
// drafts and dialogs. crux then calls it instead of the Detect methods.
type Reader interface {
	Read(screen types.Screen) types.Observation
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
	// Cut says why Reply is not the whole answer.
	Cut types.Cut `json:"Cut,omitempty"`
	// Error is the agent's own wording of the error or the limit. If a transcript
	// has none for a failure, crux takes it from the screen.
	Error string `json:"Error"`
	// Wait is how long a limit lasts. If it is zero, crux looks for a time in Error.
	Wait time.Duration `json:"Wait"`
	// Forgotten says that the agent took the prompt back out of its conversation,
	// so another attempt must send it again and not ask it to continue.
	Forgotten bool `json:"Forgotten"`
}

// Describer tells crux how an agent's interface differs from a plain prompt.
type Describer interface {
	Traits() Traits
}

// Traits are the habits of an agent's interface. A zero field means its default.
type Traits struct {
	// FullScreen is for an agent that redraws its screen around an input box and
	// takes bracketed pastes. crux does not look for its replies in the
	// scrollback: ParseOutput gets the visible screen, as a last resort.
	FullScreen bool
	// SenderLine says that the first line of FormatMessage names the sender. It
	// is pasted apart, to stay outside any block that the agent folds.
	SenderLine bool
	// OnePaste keeps that line in one paste with the rest, for an agent that could
	// show the first of two pastes and submit it before it has taken the second.
	OnePaste bool
	// ReportsEveryEnd is for an agent whose hook also tells of errors and interrupts. The
	// screen's word on those then counts only after Lag.
	ReportsEveryEnd bool
	// QuickEnter is for an agent that takes an Enter as soon as it shows a paste. Others
	// get theirs once the screen has settled.
	QuickEnter bool
	// LateTools is for an agent that shows its prompt before it has loaded crux's
	// tools, and would run a turn without them. crux then waits for both.
	LateTools bool
	// ReturnsPrompts is for an agent that puts a prompt back in its input when it or a hook
	// of the user's refuses it. crux then asks TurnSince whether the turn failed.
	ReturnsPrompts bool
	// StartsAlone is for an agent that can hang if another of its kind starts at the
	// same time. crux launches each once the one before is no longer starting.
	StartsAlone bool
	// Settle is the quiet time before a prompt counts; 25ms by default.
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

// LaunchContext is what crux offers to one launch.
type LaunchContext struct {
	// Dir is a private folder for this agent's files, which outlives the launch.
	Dir string
	// Hook is a command that records its standard input for Hooked.ReadHook. It
	// prints nothing and always succeeds. It is nil if hooks are switched off.
	Hook []string
	// Recall is a command to run when a conversation starts or has been cleared or
	// compacted. It prints the agent's open work, if there is any, as
	// {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": TEXT}},
	// and always succeeds. It is nil if hooks are switched off.
	Recall []string
	// Permit is a PermissionRequest hook that lets the commands in Allow through, for
	// an agent with no such rules of its own. It is nil without them, or without hooks.
	Permit []string
	// Tools is the command of crux's stdio MCP server, to be added under the name
	// "crux" with all its tools allowed. It is the same for every agent.
	Tools []string
	// Identity names the variables in the agent's environment by which Tools and
	// Recall know the agent. One is a secret, so they must be passed on by name, and
	// never written into a command line or a file of the project.
	Identity []string
	// Session is the conversation to go on with, or "" for a new one.
	Session string
	// Getenv reads the environment that the agent will have.
	Getenv func(string) string
}

// Command is a program to execute, with no shell.
type Command struct {
	Path string
	Args []string
	// Env and Unset change the environment. The agent's own config wins over both.
	Env   map[string]string
	Unset []string
	// Session names the conversation, if the agent can resume one.
	Session string
	// Notice tells the user of something that the launch had to change outside Dir,
	// or had to go without.
	Notice string
	// NoTools says that the agent's settings keep crux's tools from it, so that
	// there is no point in waiting for them.
	NoTools bool
	// SubmitKeys are the tmux key names that send the input, if the user's settings
	// have given Enter another job. InterruptKeys likewise replace those in Traits.
	SubmitKeys, InterruptKeys []string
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

// Probe is what crux knows of a running agent.
type Probe struct {
	// Dir and Getenv are as in LaunchContext.
	Dir    string
	Getenv func(string) string
	// Workdir is where the agent runs, and PID is its pane's process.
	Workdir string
	PID     int
	Screen  types.Screen
	// Session is the conversation last known. SenderLine opened the turn that has
	// just ended, and no other agent's; it is "" after a person's turn.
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

// Connected names the Lua connector of the same agent, whose fingerprint finds
// the program where it is not on PATH.
type Connected interface {
	// Connector returns a short name.
	Connector() string
}
