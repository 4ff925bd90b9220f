// Package runner is the contract between the supervisor and whatever runs one
// agent. A runner knows no router: it takes one job at a time, journals what it
// did, and says what happened.
package runner

import (
	"context"
	"slices"
	"time"

	"crux/generic"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/pkg/types"
)

// Runner owns one agent. Only Inspect and Answer wait for it, so that a stuck agent stalls
// nobody else; all results come back as events.
type Runner interface {
	// Deliver starts a job. Repeating a job is safe.
	Deliver(job Job)
	// Stored says that the job's final report is in the store, so the runner need keep no reply.
	Stored(id string, attempt int)
	// Cancel stops the work on a message, interrupting its turn if need be.
	// Nothing more is reported about it. "" stands for a turn that serves no message.
	Cancel(id string)
	// Interrupt stops the running turn and leaves its message open.
	Interrupt()
	// Restart replaces the agent's process; fresh drops its conversation too.
	Restart(fresh bool)
	// Forget is a fresh Restart, unless the conversation is as good as new.
	Forget()
	// Revive starts an agent that has stayed down.
	Revive()
	// Update applies a new spec, with a restart only if the launch differs.
	Update(spec Spec)
	// Show sets the state that people see beside the agent's name.
	Show(state types.State)
	// Stop ends the agent's processes; Stopped is then the last event. The reason
	// completes "the agent was stopped by".
	Stop(reason string)
	Inspect(ctx context.Context) (Inspection, error)
	// Answer answers the request with that id, if it is still the one showing.
	Answer(ctx context.Context, id string, approve bool) error
}

// Spec is everything that a runner is told about its agent.
type Spec struct {
	Agent  types.AgentConfig
	Plugin pluginloader.Plugin
	// Position is the agent's place in the team, from 0.
	Position int
	// Program is a regex plugin's binary and arguments, which are settings too.
	Program []string
	// MayInterpret says that only the running program can tell whether it is an interpreter.
	MayInterpret bool
	// Brief is what crux tells the agent about its team, ahead of its instructions.
	Brief string
	// Env is what crux adds to the agent's environment.
	Env map[string]string
	// TrafficLimit bounds the team's recorded traffic, in bytes.
	TrafficLimit int64
	// Budgeted says that the agent's tokens count against a budget, its own or the team's.
	Budgeted bool
}

// NewSpec returns the part of a Spec that depends on the machine. regex is the plugin's, if it is one.
func NewSpec(agent types.AgentConfig, plugin pluginloader.Plugin, regex generic.Spec, p project.Project, token string) Spec {
	if agent.Worktree || agent.Reviewing { // with these, its git would work on the user's checkout
		agent.Unset = slices.Concat(agent.Unset, []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})
	}
	return Spec{
		Agent: agent, Plugin: plugin, Program: slices.Concat([]string{regex.Binary}, regex.Args, agent.Command),
		MayInterpret: regex.Binary != "" && regex.Interpreter == nil,
		Env:          map[string]string{project.RootVariable: string(p), project.AgentVariable: agent.Name, project.TokenVariable: token},
	}
}

// Job is one attempt at one message.
type Job struct {
	Message types.Message `json:"Message"`
	Attempt int           `json:"Attempt"`
	// Previous is the agent that met a limit on this message, if one did.
	Previous string `json:"Previous"`
}

// Abandoned is the report on a job whose journal is out of reach for good.
func (j Job) Abandoned(why string) Report {
	if j.Message.Status == types.StatusDelivered {
		return Report{ID: j.Message.ID, Attempt: j.Attempt, Result: Died, Error: why + "; this message may be partly done"}
	}
	return Report{ID: j.Message.ID, Attempt: j.Attempt, Result: Unconfirmed, Error: why}
}

// Event is a Status, a Report, an OwnTurn, an Answer, a ToolUse, Used, a Notice, Abilities or Stopped.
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
	// Away says that the obstacle is a node out of reach.
	Away bool `json:"Away"`
	// Interpreter says that a shell or a REPL has shown its prompt, whatever started it.
	Interpreter bool `json:"Interpreter"`
	// Overdue reports a turn that has outlasted turn_timeout.
	Overdue  bool   `json:"Overdue"`
	Pane     string `json:"Pane"`
	PID      int    `json:"PID"`
	Restarts int    `json:"Restarts"`
	// Until is when an agent that has exited is started again, if it is.
	Until time.Time `json:"Until"`
	// Request is what a blocked agent asks; its ID is "" otherwise.
	Request Request `json:"Request"`
}

// Request is one showing of a dialog.
type Request struct {
	ID      string    `json:"ID"`
	Summary string    `json:"Summary"`
	Since   time.Time `json:"Since"`
	// With neither of these, only a person in the pane can answer it.
	CanApprove bool `json:"CanApprove"`
	CanDeny    bool `json:"CanDeny"`
}

// Answer is what crux has answered to a Request, and on whose word.
type Answer struct {
	Request
	Approved bool `json:"Approved"`
	// By is types.User, or "deny_after".
	By string `json:"By"`
}

// ToolUse is the start or the end of a tool call, as the agent's hooks reported it.
type ToolUse struct {
	// Message is the one that the turn serves, if any, and Call the agent's id for the call, if it has one.
	Message string   `json:"Message"`
	Call    string   `json:"Call"`
	Tool    string   `json:"Tool"`
	Subject string   `json:"Subject"`
	Step    ToolStep `json:"Step"`
}

// ToolStep is how far a tool call has come.
type ToolStep string

// The steps of a tool call. One that is denied or interrupted may have no end.
const (
	ToolStarted ToolStep = "started"
	ToolEnded   ToolStep = "ended"
	ToolFailed  ToolStep = "failed"
)

// Used is the running total of a conversation, as of a turn in a thread.
type Used struct {
	Session string `json:"Session"`
	Thread  string `json:"Thread"`
	types.Usage
}

// Report is news of a job. Every result but Taken and Interrupted ends the job.
type Report struct {
	ID      string `json:"ID"`
	Attempt int    `json:"Attempt"`
	Result  Result `json:"Result"`
	Reply   string `json:"Reply"`
	Error   string `json:"Error"`
	// Until is when a limit ends, if the agent said; Backoff is the first wait if not.
	Until   time.Time     `json:"Until"`
	Backoff time.Duration `json:"Backoff"`
	// TooLong says that the turn Failed since the conversation no longer fits the model.
	TooLong bool `json:"TooLong,omitempty"`
}

// Final reports that the job has ended.
func (r Report) Final() bool { return r.Result != Taken && r.Result != Interrupted }

// Result is what became of a job.
type Result string

// The results of a job.
const (
	Taken       Result = "taken"
	Interrupted Result = "interrupted"
	Answered    Result = "answered"
	Failed      Result = "failed"
	Limited     Result = "limited"
	Unreachable Result = "unreachable"
	// Returned means that the agent certainly did not get the message.
	Returned Result = "returned"
	// Died means that the agent's process ended after it may have got the message.
	Died        Result = "died"
	Unconfirmed Result = "unconfirmed"
)

// OwnTurn is a turn that a person typed in the pane. Its Report has no ID.
type OwnTurn struct {
	Prompt string `json:"Prompt"`
	// Key, if set, is the same each time that this turn is told.
	Key string `json:"Key"`
	Report
}

// Abilities corrects what the Spec's plugin says, for an agent on another machine.
type Abilities struct {
	Capabilities []types.Capability `json:"Capabilities"`
	// Plain says that it is a regex plugin's, and Tools that it has asked for crux's.
	Plain bool `json:"Plain"`
	Tools bool `json:"Tools"`
	// Interpreter says that it runs what it is given, so it gets no text but a command.
	Interpreter bool `json:"Interpreter"`
}

// NewAbilities returns what an agent can do, on a machine that has these regex plugins.
func NewAbilities(spec Spec, regex map[string]generic.Spec) Abilities {
	own, plain := regex[spec.Agent.Plugin]
	return Abilities{Capabilities: spec.Plugin.Capabilities(), Plain: plain, Interpreter: plain && own.Interprets(spec.Agent.Args...)}
}

// Notice is something that a person should hear of.
type Notice struct {
	Cause types.NoticeCause `json:"Cause"`
	Text  string            `json:"Text"`
	// Forgot says that the agent has lost its conversation.
	Forgot bool `json:"Forgot,omitempty"`
}

// Stopped is a runner's last event.
type Stopped struct {
	Err error
	// Away says that the agent may run on until its node is in reach. Its job has not ended.
	Away bool
}

func (Status) event()    {}
func (Report) event()    {}
func (Answer) event()    {}
func (ToolUse) event()   {}
func (Used) event()      {}
func (Notice) event()    {}
func (Stopped) event()   {}
func (Abilities) event() {}

// Inspection is an agent's screen, and what its plugin reads there.
type Inspection struct {
	Screen types.Screen
	Seen   types.Observation
	// Changed is closed once the screen may be another.
	Changed <-chan struct{}
}
