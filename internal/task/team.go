package task

import (
	"slices"

	"crux/internal/store"
	"crux/pkg/types"
)

// Team is the router and the agents, as the rules see them. All that it is told
// is stored together or not at all.
type Team interface {
	Members() []Member
	// Send queues a message in a thread, or with "" in a new one.
	Send(from, to, text, thread string) (types.Message, error)
	// Ended returns a message once it has ended and its agent awaits nothing that it led to.
	Ended(id string) (types.Message, bool)
	Cancel(id string)
	// Forget gives an agent a new conversation.
	Forget(agent string)
	// HasTools reports that an agent has crux's tools.
	HasTools(agent string) bool
	// Keep stores a task, and Log an event.
	Keep(task *store.Task)
	Log(event types.Event)
}

// Member is one agent of a Team.
type Member struct {
	types.AgentConfig
	// Plain says that it is a regex plugin's, which may be no model at all.
	Plain bool
	// Interpreter says that it runs what it is given, so it gets nothing that crux or a reviewer wrote.
	Interpreter bool
	// Idle says that it is in no turn, and Load counts what waits for it. Held says
	// that it would get no message, and Parked that a usage limit is why.
	Idle, Held, Parked bool
	Load               int
	// Away says that its node is out of reach.
	Away bool
}

func (m Member) isFree() bool { return m.Idle && !m.Held && m.Load == 0 }

func (b *Board) isInterpreter(agent string) bool {
	m, _ := b.findMember(agent)
	return m.Interpreter
}

func (b *Board) findMember(name string) (Member, bool) {
	members := b.team.Members()
	if at := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return members[at], true
	}
	return Member{}, false
}
