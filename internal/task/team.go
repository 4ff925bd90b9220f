package task

import (
	"slices"

	"crux/internal/store"
	"crux/pkg/types"
)

// Team is what the Board needs from the supervisor. The effects of the calls that the Board makes in one
// step are stored in one transaction.
type Team interface {
	Members() []Member
	// Send queues a message in a thread, or in a new one if thread is "".
	Send(from, to, text, thread string) (types.Message, error)
	// EndedMessage returns a message once it has ended, and its agent awaits no reply to work that it delegated.
	EndedMessage(id string) (types.Message, bool)
	// CancelMessage cancels a message, if it is still open.
	CancelMessage(id string)
	// ResetConversation gives an agent a new conversation.
	ResetConversation(agent string)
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
	// IsIdle is true if the agent is in no turn.
	IsIdle bool
	// IsHeld is true if the agent would get no message now. IsParked is true if a usage limit is the reason.
	IsHeld, IsParked bool
	// Backlog counts the messages that wait for the agent.
	Backlog int
	// IsOffline is true if the agent's node is offline.
	IsOffline bool
}

func (m Member) isFree() bool { return m.IsIdle && !m.IsHeld && m.Backlog == 0 }

func (b *Board) isInterpreter(agent string) bool {
	m, _ := b.findMember(agent)
	return m.IsInterpreter
}

func (b *Board) findMember(name string) (Member, bool) {
	members := b.team.Members()
	if at := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return members[at], true
	}
	return Member{}, false
}
