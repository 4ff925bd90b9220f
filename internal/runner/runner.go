// Package runner is the contract between the supervisor and whatever runs one agent: the
// Runner interface, and the events that a runner sends back (events.go). A runner knows
// nothing of the router. It takes one job at a time, journals what it does, and reports the result.
//
// Package pane implements Runner for an agent on this machine, and package hub for one on a node.
package runner

import (
	"context"
	"slices"

	"crux/generic"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/pkg/types"
)

// Runner runs one agent. Only Inspect and Answer block, so a stuck agent stalls
// nobody else. All other results come back as events.
type Runner interface {
	// Deliver starts a job. Repeating a job is safe.
	Deliver(job Job)
	// Stored says that the job's final report is in the store, so the runner can drop the reply.
	Stored(id string, attempt int)
	// Cancel stops the work on a message, and interrupts its turn if need be. Nothing more
	// is reported about the message. The id "" means a turn that serves no message.
	Cancel(id string)
	// Interrupt stops the running turn and leaves its message open.
	Interrupt()
	// Restart replaces the agent's process; fresh drops its conversation too.
	Restart(fresh bool)
	// Forget is Restart(true), unless the conversation has had no turn yet.
	Forget()
	// Revive starts an agent that has exited.
	Revive()
	// Update applies a new spec. It restarts the agent only if a setting of its launch has changed.
	Update(spec Spec)
	// Show sets the state that tmux's status line shows beside the agent's name.
	Show(state types.State)
	// Stop ends the agent's processes; Stopped is then the last event. The reason
	// completes "the agent was stopped by".
	Stop(reason string)
	// Inspect returns the agent's current screen.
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
	// Program is a regex plugin's binary and arguments. A change to them restarts the agent.
	Program []string
	// MayInterpret says that the config does not tell whether the program is an interpreter, so the runner finds out.
	MayInterpret bool
	// Brief is what crux tells the agent about its team, before its instructions.
	Brief string
	// Env is what crux adds to the agent's environment.
	Env map[string]string
	// Withheld names the variables that this process keeps from its children. A change restarts the agent, which may have one.
	Withheld []string
	// Writable is this machine's sandbox.writable.
	Writable []string
	// TrafficLimit limits the team's recorded traffic, in bytes.
	TrafficLimit int64
	// HasBudget says that the agent's tokens count against a budget, its own or the team's.
	HasBudget bool
}

// NewSpec returns the part of a Spec that depends on the machine. regex is the plugin's spec, if it is a regex plugin.
func NewSpec(agent types.AgentConfig, plugin pluginloader.Plugin, regex generic.Spec, p project.Project, token string) Spec {
	if agent.Worktree || agent.Reviewing || agent.IsDrafter { // these variables would point its git at the user's checkout
		agent.Unset = slices.Concat(agent.Unset, []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})
	}
	return Spec{
		Agent: agent, Plugin: plugin, Program: slices.Concat([]string{regex.Binary}, regex.Args, agent.Command),
		MayInterpret: regex.Binary != "" && regex.Interpreter == nil,
		Env: map[string]string{
			project.RootVariable: string(p), project.AgentVariable: agent.Name, project.TokenVariable: token,
		},
	}
}

// Job is one attempt at one message.
type Job struct {
	Message types.Message `json:"Message"`
	Attempt int           `json:"Attempt"`
	// PreviousAgent is the agent that hit a limit on this message, if one did.
	PreviousAgent string `json:"Previous"`
	// IsForTask says that a task has sent the message, and bounds the crashes that it causes.
	IsForTask bool `json:"ForTask,omitempty"`
	// StartsConversation has the agent restarted in a new conversation first, once for this message.
	StartsConversation bool `json:"Fresh,omitempty"`
}

// AbandonedReport returns the report for a job whose journal can never be read again, as when its agent moves to another machine.
func (j Job) AbandonedReport(why string) Report {
	if j.Message.Status == types.StatusDelivered {
		return Report{ID: j.Message.ID, Attempt: j.Attempt, Result: Killed, Error: why + "; this message may be partly done"}
	}
	return Report{ID: j.Message.ID, Attempt: j.Attempt, Result: Unconfirmed, Error: why}
}

// Inspection is an agent's screen, and what its plugin reads there.
type Inspection struct {
	Screen types.Screen
	Seen   types.Observation
	// Changed is closed once the screen may have changed.
	Changed <-chan struct{}
}
