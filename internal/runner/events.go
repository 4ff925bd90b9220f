package runner

import (
	"time"

	"crux/generic"
	"crux/pkg/types"
)

// Event is a Status, Report, PersonTurn, Answer, ToolUse, UsageTotal, Notice, Abilities or Stopped.
type Event interface{ event() }

// Status is what an agent is doing now.
type Status struct {
	State  types.State `json:"State"`
	Detail string      `json:"Detail"`
	Draft  bool        `json:"Draft"`
	// Obstacle says why the agent cannot take a message now; "" if it can.
	Obstacle string `json:"Obstacle"`
	// NeedsPerson says that only a person can remove the obstacle.
	NeedsPerson bool `json:"NeedsPerson"`
	// NotReading says that the program does not read what is typed into it.
	NotReading bool `json:"NotReading,omitempty"`
	// Exit says how an exited agent ended, with its last lines. Unlike Detail, it says nothing of restarts.
	Exit string `json:"Exit,omitempty"`
	// IsOffline says that the obstacle is that the agent's node is offline.
	IsOffline bool `json:"Away"`
	// NeedsInvitation is true if that node has not joined the team. Only the hub sets it.
	NeedsInvitation bool `json:"-"`
	// IsInterpreter says that a shell or a REPL has shown its prompt, even if a wrapper started it.
	IsInterpreter bool `json:"Interpreter"`
	// IsConfined says that the agent runs, and that its commands are known to pass through a sandbox.
	IsConfined bool `json:"Confined,omitempty"`
	// IsInTurn says that the agent may be changing files: it is in a turn, or works in the background.
	IsInTurn bool `json:"InTurn,omitempty"`
	// IsConversationNew says that the agent remembers no earlier turn.
	IsConversationNew bool `json:"NewConversation,omitempty"`
	// IsOverdue says that the turn has run for longer than turn_timeout.
	IsOverdue bool `json:"Overdue"`
	// StalledAt is when the agent had last gone for stall_timeout without progress; zero once it makes some.
	// A new value means a new stall.
	StalledAt time.Time `json:"StalledAt,omitzero"`
	Pane      string    `json:"Pane"`
	PID       int       `json:"PID"`
	Restarts  int       `json:"Restarts"`
	// Until is when an exited agent will be restarted; zero if it will not.
	Until time.Time `json:"Until"`
	// Request is what a blocked agent asks; its ID is "" otherwise.
	Request Request `json:"Request"`
}

// Request is one showing of a dialog.
type Request struct {
	ID      string    `json:"ID"`
	Summary string    `json:"Summary"`
	Since   time.Time `json:"Since"`
	// If neither of these is set, only a person in the pane can answer it.
	CanApprove bool `json:"CanApprove"`
	CanDeny    bool `json:"CanDeny"`
}

// Answer is what crux has answered to a Request, and who decided it.
type Answer struct {
	Request
	Approved bool `json:"Approved"`
	// By is types.User, or "deny_after".
	By string `json:"By"`
}

// ToolUse is the start or the end of a tool call, as the agent's hooks or its connector reported it.
type ToolUse struct {
	// Message is the one that the turn serves, if any, and Call the agent's id for the call, if it has one.
	Message string   `json:"Message"`
	Call    string   `json:"Call"`
	Tool    string   `json:"Tool"`
	Subject string   `json:"Subject"`
	Step    ToolStep `json:"Step"`
}

// ToolStep is the stage that a tool call has reached.
type ToolStep string

// The steps of a tool call. One that is denied or interrupted may have no end.
const (
	ToolStarted ToolStep = "started"
	ToolEnded   ToolStep = "ended"
	ToolFailed  ToolStep = "failed"
)

// UsageTotal is the total token usage of a conversation so far, as of a turn in a thread.
type UsageTotal struct {
	Session string `json:"Session"`
	Thread  string `json:"Thread"`
	// Message is the one that the turn serves, if any.
	Message string `json:"Message,omitempty"`
	types.Usage
}

// Report says what has happened to a job. Every result but Taken and Interrupted ends the job.
type Report struct {
	ID      string `json:"ID"`
	Attempt int    `json:"Attempt"`
	Result  Result `json:"Result"`
	Reply   string `json:"Reply"`
	Error   string `json:"Error"`
	// Until is when a limit ends, if the agent said so. Otherwise Backoff is the first delay.
	Until   time.Time     `json:"Until"`
	Backoff time.Duration `json:"Backoff"`
	// IsContextFull says that the turn failed because the conversation no longer fits the model.
	IsContextFull bool `json:"TooLong,omitempty"`
	// HasCrashed says that the turn failed because a connector's session died. The connector opens another.
	HasCrashed bool `json:"Crashed,omitempty"`
	// IsTimedOut says that the turn failed because crux stopped it at a connector's turn_timeout.
	IsTimedOut bool `json:"TimedOut,omitempty"`
}

// IsFinal reports whether the job has ended.
func (r Report) IsFinal() bool { return r.Result != Taken && r.Result != Interrupted }

// Result is what became of a job.
type Result string

// The results of a job.
const (
	// Taken means that the agent has the message, and is working on it.
	Taken Result = "taken"
	// Interrupted means that the turn was stopped. The message stays open for a person's next turn.
	Interrupted Result = "interrupted"
	// Answered means that the turn ended with a reply.
	Answered Result = "answered"
	// Failed means that the turn ended in an error.
	Failed Result = "failed"
	// Limited means that the agent hit a rate or usage limit.
	Limited Result = "limited"
	// Unreachable means that the agent could not reach its model.
	Unreachable Result = "unreachable"
	// Returned means that the agent certainly did not get the message.
	Returned Result = "returned"
	// Died means that the agent's process ended after it may have got the message.
	Died Result = "died"
	// Killed is like Died, but a person had asked for it, as with `crux down`.
	Killed Result = "killed"
	// Unconfirmed means that crux could not tell whether the agent got the message.
	Unconfirmed Result = "unconfirmed"
)

// PersonTurn is a turn that a person typed in the pane. Its Report has no ID.
type PersonTurn struct {
	Prompt string `json:"Prompt"`
	// Key, if set, identifies the turn, so that a repeated event is recognized.
	Key string `json:"Key"`
	Report
}

// Abilities is what an agent can do. A node sends it, since its plugins can differ from the hub's.
type Abilities struct {
	Capabilities []types.Capability `json:"Capabilities"`
	// IsRegex says that the agent has a regex plugin, and HasTools that it has loaded crux's tools.
	IsRegex  bool `json:"Plain"`
	HasTools bool `json:"Tools"`
	// IsInterpreter says that the agent runs what it is given, so it must get only commands.
	IsInterpreter bool `json:"Interpreter"`
}

// NewAbilities returns what an agent can do, on a machine that has these regex plugins.
func NewAbilities(spec Spec, regex map[string]generic.Spec) Abilities {
	regexSpec, isRegex := regex[spec.Agent.Plugin]
	isInterpreter := isRegex && regexSpec.Interprets(spec.Agent.Args...)
	return Abilities{Capabilities: spec.Plugin.Capabilities(), IsRegex: isRegex, IsInterpreter: isInterpreter}
}

// Notice is something that a person should be told.
type Notice struct {
	Cause types.NoticeCause `json:"Cause"`
	Text  string            `json:"Text"`
	// LostConversation says that the agent has lost its conversation.
	LostConversation bool `json:"Forgot,omitempty"`
}

// Stopped is a runner's last event.
type Stopped struct {
	Err error
	// IsOffline says that the agent may keep running until its node is online again. Its job has not ended.
	IsOffline bool
}

func (Status) event()     {}
func (Report) event()     {}
func (Answer) event()     {}
func (ToolUse) event()    {}
func (UsageTotal) event() {}
func (Notice) event()     {}
func (Stopped) event()    {}
func (Abilities) event()  {}
