package waits

import (
	"cmp"
	"slices"

	"crux/pkg/types"
)

// Team is the tasks and the agents at one moment.
type Team struct {
	Tasks   []*types.Task
	Members []Member
	// Addressees returns the agents or roles for which a thread has open messages.
	Addressees func(thread string) []string
}

// Member is an agent, as the tasks see it.
type Member struct {
	Name, Role  string
	HasWorktree bool
	State       types.State
	// WaitsFor need be set only if it is for a person.
	WaitsFor *types.WaitsFor
}

// BlockedTasks returns, by id, the waits of the tasks that need no person themselves, but cannot move
// without one: their agent needs a person, or all who could take them do, or a task before them does.
func (team Team) BlockedTasks() map[string]*types.WaitsFor {
	s := search{
		Team: team, byID: make(map[string]*types.Task, len(team.Tasks)), found: map[string]*types.WaitsFor{},
		visited: map[string]bool{}, occupied: map[string]*types.Task{},
		takers: slices.DeleteFunc(slices.Clone(team.Members), func(m Member) bool { return !m.HasWorktree }),
	}
	for _, t := range team.Tasks {
		s.byID[t.ID] = t
		if t.Status != types.TaskWorking && t.Status != types.TaskReview {
			continue
		}
		if w := s.begunWait(t); w != nil && !t.NeedsPerson {
			s.found[t.ID] = w
		}
		if s.waitOf(t).NeedsPerson() {
			s.occupied[t.Agent] = cmp.Or(s.occupied[t.Agent], t)
		}
	}
	for _, t := range team.Tasks {
		s.visitQueued(t)
	}
	return s.found
}

// search is the state of one call of BlockedTasks.
type search struct {
	Team
	byID    map[string]*types.Task
	takers  []Member
	found   map[string]*types.WaitsFor
	visited map[string]bool
	// occupied has, by agent, a task that keeps it and needs a person.
	occupied map[string]*types.Task
}

func (s search) waitOf(t *types.Task) *types.WaitsFor { return cmp.Or(s.found[t.ID], t.WaitsFor) }

// begunWait looks at the agents on whom a task in work or in review depends.
func (s search) begunWait(t *types.Task) *types.WaitsFor {
	if !slices.ContainsFunc(s.Members, func(m Member) bool { return m.WaitsFor.NeedsPerson() }) {
		return nil
	}
	for _, address := range s.Addressees(t.Thread) {
		if w := waitOfAll(s.Members, address, memberWait); w != nil {
			return w
		}
	}
	if t.Status == types.TaskWorking {
		return waitOfAll(s.Members, t.Agent, memberWait)
	}
	others := slices.DeleteFunc(slices.Clone(s.Members), func(m Member) bool { return m.Name == t.Agent })
	return waitOfAll(others, t.Reviewer, memberWait)
}

// visitQueued finds out whether a task that has yet to start can do so without a person.
func (s search) visitQueued(t *types.Task) {
	if t.Status != types.TaskWaiting || t.Stranded || t.NeedsPerson || s.visited[t.ID] {
		return
	}
	s.visited[t.ID] = true
	isNext := true
	for _, id := range t.After {
		before := s.byID[id]
		s.visitQueued(before)
		if w := s.waitOf(before); w.NeedsPerson() {
			text := "it comes after " + id + ", which waits for a person"
			s.found[t.ID] = &types.WaitsFor{Cause: types.WaitDependency, Text: text, Person: true}
			return
		}
		isNext = isNext && before.Status == types.TaskMerged
	}
	if !isNext {
		return
	}
	if w := waitOfAll(s.takers, cmp.Or(t.Agent, t.To), s.takerWait); w != nil {
		s.found[t.ID] = w
	}
}

// takerWait says why an agent takes no new task without a person, or returns nil.
func (s search) takerWait(m Member) *types.WaitsFor {
	t := s.occupied[m.Name]
	if w := memberWait(m); w != nil || t == nil {
		return w
	}
	return &types.WaitsFor{Cause: types.WaitAgent, Text: m.Name + " has " + t.ID + ", which waits for a person", Person: true}
}

// memberWait words an agent's wait for a person as that of a task, or returns nil.
func memberWait(m Member) *types.WaitsFor {
	if !m.WaitsFor.NeedsPerson() {
		return nil
	}
	w := *m.WaitsFor
	w.Text = m.Name + " is " + string(m.State) + ": " + w.Text
	return &w
}

// waitOfAll returns the first wait among the members that have an address, if every one of them has a wait.
func waitOfAll(members []Member, address string, waitOf func(Member) *types.WaitsFor) (first *types.WaitsFor) {
	isName := slices.ContainsFunc(members, func(m Member) bool { return m.Name == address })
	for _, m := range members {
		if m.Name != address && (isName || m.Role != address) {
			continue
		}
		w := waitOf(m)
		if w == nil {
			return nil
		}
		first = cmp.Or(first, w)
	}
	return first
}
