// Package outlook tells a client that waits for tasks whether each is over, moves by
// itself, or waits for a person. A task's status does not say that alone: it may
// stand behind another task, or behind an agent at a dialog.
package outlook

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

// View is the tasks and the team at one time.
type View struct {
	Tasks  []store.Task
	Agents []api.Agent
	// Open holds the open messages, if any agent needs a person.
	Open []types.Message
}

// Task finds a task by its id.
func (v View) Task(id string) (store.Task, bool) {
	if i := slices.IndexFunc(v.Tasks, func(t store.Task) bool { return t.ID == id }); i >= 0 {
		return v.Tasks[i], true
	}
	return store.Task{}, false
}

// Succeeded reports a task that is merged, or is as far as `merge: manual` lets it go.
func Succeeded(t store.Task) bool {
	return t.Status == store.TaskMerged || t.Status == store.TaskPassed && !t.Merging
}

// Lost reports a task that gets nowhere without a retry, of itself or of one before it.
func Lost(t store.Task) bool {
	return t.Status.Lost() || t.Stranded
}

// Over reports a task that nobody need wait for any longer.
func Over(t store.Task) bool { return Succeeded(t) || Lost(t) }

// Needs says, by id, what a person is needed for before a task can move. A task that
// has ended, is stranded or moves by itself has no entry.
func (v View) Needs() map[string]string {
	needs := map[string]string{}
	for more := true; more; { // one need can lead to another
		more = false
		for _, t := range v.Tasks {
			if needs[t.ID] != "" || t.Status.Ended() || t.Stranded {
				continue
			}
			if need := v.need(t, needs); need != "" {
				needs[t.ID], more = need, true
			}
		}
	}
	return needs
}

func (v View) need(t store.Task, needs map[string]string) string {
	switch {
	case t.NeedsPerson || t.Status == store.TaskNeedsInput:
		return cmp.Or(t.Detail, string(t.Status))
	case t.Status == store.TaskWaiting:
		return v.needToStart(t, needs)
	case t.Status != store.TaskWorking && t.Status != store.TaskReview:
		return ""
	}
	for _, m := range v.Open {
		if need := v.needOfAll(cmp.Or(m.Agent, m.To), held); m.Thread == t.Thread && need != "" {
			return need
		}
	}
	if t.Status == store.TaskWorking {
		return v.needOfAll(t.Agent, held)
	}
	others := View{Agents: slices.DeleteFunc(slices.Clone(v.Agents), func(agent api.Agent) bool { return agent.Name == t.Agent })}
	return others.needOfAll(t.Reviewer, held)
}

func (v View) needToStart(t store.Task, needs map[string]string) string {
	free := true
	for _, id := range t.After {
		if needs[id] != "" {
			return "it comes after " + id + ", which waits for a person"
		}
		before, _ := v.Task(id)
		free = free && before.Status == store.TaskMerged
	}
	if !free {
		return ""
	}
	takers := View{Agents: slices.DeleteFunc(slices.Clone(v.Agents), func(agent api.Agent) bool { return !agent.Worktree })}
	return takers.needOfAll(cmp.Or(t.Agent, t.To), func(agent api.Agent) string {
		for _, other := range v.Tasks {
			holds := other.Agent == agent.Name && (other.Status == store.TaskWorking || other.Status == store.TaskReview)
			if holds && needs[other.ID] != "" {
				return cmp.Or(held(agent), agent.Name+" has "+other.ID+", which waits for a person")
			}
		}
		return held(agent)
	})
}

// needOfAll gives the first need among those who answer to an address, if each has one.
func (v View) needOfAll(address string, needOf func(api.Agent) string) (first string) {
	named := slices.ContainsFunc(v.Agents, func(agent api.Agent) bool { return agent.Name == address })
	for _, agent := range v.Agents {
		if agent.Name != address && (named || agent.Role != address) {
			continue
		}
		need := needOf(agent)
		if need == "" {
			return ""
		}
		first = cmp.Or(first, need)
	}
	return first
}

func held(agent api.Agent) string {
	// A pause or a spent budget lets the running turn end.
	finishing := agent.State == types.StateBusy && (agent.Paused || strings.Contains(agent.Detail, "budget"))
	if !agent.NeedsPerson || finishing {
		return ""
	}
	return agent.Name + " is " + string(agent.State) + ": " + agent.Detail
}
