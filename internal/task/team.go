package task

import (
	"slices"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// Team is what the Board needs from the supervisor. The effects of the calls that the Board makes in one
// step are stored in one transaction.
type Team interface {
	Members() []Member
	// Send queues a message in a thread, or in a new one if thread is "".
	Send(from, to, text, thread string) (types.Message, error)
	// Prompt is Send for a message that a task waits for. With isFresh, the agent gets it in a new conversation.
	Prompt(from, to, text, thread string, isFresh bool) (types.Message, error)
	// EndedMessage returns a message once it has ended, and its agent awaits no reply to work that it delegated.
	EndedMessage(id string) (types.Message, bool)
	// IsQueued reports whether a message waits for its agent to take it.
	IsQueued(id string) bool
	// CancelMessage cancels a message, if it is still open.
	CancelMessage(id string)
	// Restart replaces an agent's process, and keeps its conversation.
	Restart(agent string)
	// Node returns what the hub knows of a node.
	Node(name string) Node
	// HasTools reports whether an agent has crux's MCP tools.
	HasTools(agent string) bool
	// Redact masks the secrets in a text, among them those of an agent's environment.
	Redact(agent, text string) string
	// Save stores a task.
	Save(task *store.Task)
	// Log adds an event to the team's log.
	Log(event types.Event)
}

// Member is one agent of a Team.
type Member struct {
	types.AgentConfig
	// IsRegexPlugin is true if a regex plugin drives the agent, which then may be no model at all.
	IsRegexPlugin bool
	// IsInterpreter is true if the agent executes its input. It is sent nothing that crux or a reviewer wrote.
	IsInterpreter bool
	// IsIdle is true if the agent is ready for a message, and IsWorking if it is in a turn or about to be.
	// One that is starting, or has a person's draft, is neither.
	IsIdle, IsWorking bool
	// Message is the one that it has in hand, if any.
	Message types.Message
	// IsConversationNew is true if the agent is idle, and remembers no earlier turn.
	IsConversationNew bool
	// IsDown is true if the agent has exited for good, or is held after failed turns. Only a person would bring it back.
	IsDown bool
	// StalledAt is as in runner.Status.
	StalledAt time.Time
	// IsHeld is true if the agent would get no message now. ParkedUntil is set if a usage limit is the reason.
	IsHeld      bool
	ParkedUntil time.Time
	// RetryingSince is set while the agent stays in its turn to retry a usage limit by itself.
	RetryingSince time.Time
	// Backlog counts the messages that wait for the agent.
	Backlog int
	// IsOffline is true if the agent's node is offline.
	IsOffline bool
}

// hasMessageOf reports whether the message that the agent has in hand belongs to a task.
func (m Member) hasMessageOf(t *store.Task) bool {
	return m.Message.ID != "" && m.Message.Thread == t.Thread
}

func (m Member) isFree() bool { return m.IsIdle && !m.IsHeld && m.Backlog == 0 }

func (b *Board) isInterpreter(agent string) bool {
	m, _ := b.findMember(agent)
	return m.IsInterpreter
}

// isConfined reports whether a task's commands run in a sandbox.
func (b *Board) isConfined(t *store.Task) bool {
	if agent, isMember := b.findMember(t.Agent); isMember {
		return agent.Sandbox
	}
	return t.Progress.IsConfined
}

func (b *Board) findMember(name string) (Member, bool) {
	members := b.team.Members()
	if at := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return members[at], true
	}
	return Member{}, false
}
