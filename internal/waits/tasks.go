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
	// HasStallTimeout is true if crux restarts the agent when it hangs with a task in hand.
	HasStallTimeout bool
	// WaitsFor may be left nil unless the agent waits for a person, or for a usage limit to end.
	WaitsFor *types.WaitsFor
}

// BlockedTasks finds the tasks that need no person themselves but cannot move without one, and returns their waits
// by task id. That is so if a person is needed by the task's agent, by all who could take it, or by a task before it.
// It also finds those whose agent waits for a usage limit to end.
func (team Team) BlockedTasks() map[string]*types.WaitsFor {
	s := search{
		Team:     team,
		byID:     make(map[string]*types.Task, len(team.Tasks)),
		workers:  slices.DeleteFunc(slices.Clone(team.Members), func(m Member) bool { return !m.HasWorktree }),
		found:    map[string]*types.WaitsFor{},
		visited:  make(map[string]bool, len(team.Tasks)),
		occupied: map[string]*types.Task{},
	}
	for _, t := range team.Tasks {
		s.byID[t.ID] = t
		if t.Stranded || t.Status != types.TaskWorking && t.Status != types.TaskReview {
			continue
		}
		if w := cmp.Or(s.startedTaskWait(t), s.limitWait(t)); w != nil && !t.NeedsPerson {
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
	byID map[string]*types.Task
	// workers are the members that can take tasks.
	workers []Member
	// found is the result.
	found   map[string]*types.WaitsFor
	visited map[string]bool
	// occupied holds, by agent, a task that the agent is assigned to and that waits for a person.
	occupied map[string]*types.Task
}

func (s search) waitOf(t *types.Task) *types.WaitsFor { return cmp.Or(s.found[t.ID], t.WaitsFor) }

// limitWait returns the wait of the agent that works on a task, if that is for a usage limit.
func (s search) limitWait(t *types.Task) *types.WaitsFor {
	for _, m := range s.Members {
		if t.Status == types.TaskWorking && m.Name == t.Agent && m.WaitsFor != nil && m.WaitsFor.Cause == types.WaitLimit {
			return inherit(m)
		}
	}
	return nil
}

// startedTaskWait returns the wait of the agents on which a task in work or in review depends, if they need a person.
func (s search) startedTaskWait(t *types.Task) *types.WaitsFor {
	if !slices.ContainsFunc(s.Members, func(m Member) bool { return m.WaitsFor.NeedsPerson() }) {
		return nil
	}
	withoutRemedy := func(m Member) *types.WaitsFor {
		hasTask := m.Name == t.Agent && t.Status == types.TaskWorking || m.Name == t.Reviewer
		if hasTask && m.HasStallTimeout && m.WaitsFor.NeedsPerson() && m.WaitsFor.Cause == types.WaitStall {
			return nil // it is past start_timeout, say, but not yet past stall_timeout
		}
		return memberWait(m)
	}
	for _, address := range s.Addressees(t.Thread) {
		if w := waitOfAll(s.Members, address, withoutRemedy); w != nil {
			return w
		}
	}
	if t.Status == types.TaskWorking {
		return waitOfAll(s.Members, t.Agent, withoutRemedy)
	}
	others := slices.DeleteFunc(slices.Clone(s.Members), func(m Member) bool { return m.Name == t.Agent && m.Name != t.Reviewer })
	return waitOfAll(others, t.Reviewer, withoutRemedy)
}

// visitQueued records the wait of a task that has not started, if it cannot start without a person.
func (s search) visitQueued(t *types.Task) {
	waitsForFiles := t.WaitsFor != nil && t.WaitsFor.Cause == types.WaitFiles
	if t.Status != types.TaskWaiting && !waitsForFiles || t.Stranded || t.NeedsPerson || s.visited[t.ID] {
		return
	}
	s.visited[t.ID] = true
	if waitsForFiles && s.needsPerson(s.byID[t.WaitsFor.Task]) {
		w := *t.WaitsFor
		w.Text += ", and waits for a person"
		w.Person = true
		s.found[t.ID] = &w
		return
	}
	if t.WaitsFor != nil && t.WaitsFor.Cause == types.WaitRedBase { // it goes on without its agent
		return
	}
	dependenciesMerged := true
	for _, id := range t.Dependencies(func(id string) *types.Task { return s.byID[id] }) {
		before := s.byID[id]
		if before.Status == types.TaskProposed && (t.WaitsFor == nil || t.WaitsFor.Cause != types.WaitDependency) {
			continue // it is stacked on that
		}
		if s.needsPerson(before) {
			text := "it comes after " + id + ", which waits for a person"
			if t.AwaitsParts {
				text = "its part " + id + " waits for a person"
			}
			s.found[t.ID] = &types.WaitsFor{Cause: types.WaitDependency, Text: text, Person: true}
			return
		}
		dependenciesMerged = dependenciesMerged && before.Status == types.TaskMerged
	}
	// Under `merge: pr`, it can start on top of one that is only proposed.
	waitsForAgent := t.WaitsFor != nil && t.WaitsFor.Cause == types.WaitAgent
	if !dependenciesMerged && !waitsForAgent || t.AwaitsParts {
		return
	}
	if w := waitOfAll(s.workers, cmp.Or(t.NextAgent, t.Agent, t.To), s.workerWait); w != nil {
		s.found[t.ID] = w
	}
}

func (s search) needsPerson(t *types.Task) bool {
	s.visitQueued(t)
	return s.waitOf(t).NeedsPerson()
}

// workerWait says why an agent takes no new task without a person, or returns nil.
func (s search) workerWait(m Member) *types.WaitsFor {
	if w := memberWait(m); w != nil {
		return w
	}
	t := s.occupied[m.Name]
	if t == nil {
		return nil
	}
	return &types.WaitsFor{Cause: types.WaitAgent, Text: m.Name + " has " + t.ID + ", which waits for a person", Person: true}
}

// memberWait is inherit for an agent that needs a person, and otherwise returns nil.
func memberWait(m Member) *types.WaitsFor {
	if !m.WaitsFor.NeedsPerson() {
		return nil
	}
	return inherit(m)
}

// inherit rewords an agent's wait as the wait of a task.
func inherit(m Member) *types.WaitsFor {
	w := *m.WaitsFor
	w.Text = m.Name + ": " + w.Text
	return &w
}

// waitOfAll returns nil unless every member with the given name or role has a wait. It then returns the first of those waits.
func waitOfAll(members []Member, address string, waitOf func(Member) *types.WaitsFor) (first *types.WaitsFor) {
	isName := slices.ContainsFunc(members, func(m Member) bool { return m.Name == address })
	for _, m := range members {
		hasAddress := m.Name == address || !isName && m.Role == address
		if !hasAddress {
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
