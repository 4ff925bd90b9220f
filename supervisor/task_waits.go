package supervisor

import (
	"cmp"
	"slices"

	"crux/internal/store"
	"crux/internal/waits"
	"crux/pkg/types"
)

// blockedTasks holds the waits that tasks inherit from agents and from other tasks. They are
// derived from the present state, so they are not stored.
type blockedTasks struct {
	byID map[string]*types.WaitsFor
	// changes is tasks.changes, and members is the team, as of the last update. They tell when one can be skipped.
	changes int64
	members []waits.Member
}

// updateBlocked recomputes the inherited waits. A task whose wait changes counts as changed, so clients fetch it again.
func (t *tasks) updateBlocked() {
	var found map[string]*types.WaitsFor
	if t.board.HasOpen() {
		members, someoneWaits := t.s.waitingMembers()
		if !someoneWaits && t.blocked.changes == t.changes && slices.Equal(members, t.blocked.members) {
			return
		}
		t.blocked.members = members
		team := waits.Team{Members: members, Addressees: t.s.addressees}
		for task := range t.board.All() {
			team.Tasks = append(team.Tasks, &task.Task)
		}
		found = team.BlockedTasks()
	}
	for id := range t.blocked.byID {
		if found[id] == nil {
			t.markChanged(id)
		}
	}
	for id, w := range found {
		old := t.blocked.byID[id]
		if old == nil || *old != *w {
			t.markChanged(id)
		}
	}
	t.blocked.byID = found
	t.blocked.changes = t.changes
}

// public returns a task as clients see it.
func (t *tasks) public(stored *store.Task) types.Task {
	task := stored.Task
	task.WaitsFor = cmp.Or(t.blocked.byID[task.ID], task.WaitsFor)
	return task
}

// waitingMembers lists the agents, with the waits of those that need a person or are rate-limited.
func (s *supervisor) waitingMembers() (members []waits.Member, someoneWaits bool) {
	for _, a := range s.agents {
		config := a.spec.Agent
		member := waits.Member{Name: config.Name, Role: config.Role, HasWorktree: config.Worktree, HasStallTimeout: config.StallTimeout > 0}
		if a.state == types.StateRateLimited || a.facts(s.router.Backlog(config.Name)).NeedsPerson() {
			member.WaitsFor = s.describe(a).WaitsFor
			someoneWaits = true
		}
		members = append(members, member)
	}
	return members, someoneWaits
}

// addressees returns the agents or roles for which a thread has open messages.
func (s *supervisor) addressees(thread string) (addresses []string) {
	for _, m := range s.router.UnfinishedInThread(thread) {
		if m.Status.IsOpen() {
			addresses = append(addresses, cmp.Or(m.Agent, m.To))
		}
	}
	return addresses
}
