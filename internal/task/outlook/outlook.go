// Package outlook tells a client that waits for tasks whether each is over, moves by
// itself, or waits for a person. A task's status does not say that alone: it may
// stand behind another task, or behind an agent at a dialog.
package outlook

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/pkg/types"
)

// View is the tasks and the team at one time.
type View struct {
	Tasks  []types.Task
	Agents []api.Agent
	// Open holds the open messages, if any agent needs a person.
	Open []types.Message
}

// Succeeded reports a task that is merged, or is as far as `merge: manual` lets it go.
func Succeeded(t types.Task) bool {
	return t.Status == types.TaskMerged || t.Status == types.TaskPassed && !t.Merging
}

// Lost reports a task that gets nowhere without a retry, of itself or of one before it.
func Lost(t types.Task) bool {
	return t.Status.Lost() || t.Stranded
}

// Over reports a task that nobody need wait for any longer.
func Over(t types.Task) bool { return Succeeded(t) || Lost(t) }

// Needs says, by id, what a person is needed for before a task can move. A task that
// has ended, is stranded or moves by itself has no entry.
func (v View) Needs() map[string]string {
	needs := map[string]string{}
	// holding has, by agent, a task that keeps it and needs a person.
	holding := map[string]string{}
	for i := range v.Tasks {
		t := &v.Tasks[i]
		need := v.ownNeed(t)
		if need == "" {
			continue
		}
		needs[t.ID] = need
		if t.Status == types.TaskWorking || t.Status == types.TaskReview {
			holding[t.Agent] = cmp.Or(holding[t.Agent], t.ID)
		}
	}
	if len(needs) > 0 || slices.ContainsFunc(v.Agents, func(agent api.Agent) bool { return agent.NeedsPerson }) {
		v.addWaiting(needs, holding)
	}
	return needs
}

// ownNeed leaves out what keeps a task from starting.
func (v View) ownNeed(t *types.Task) string {
	switch {
	case t.Status.Ended() || t.Stranded:
		return ""
	case t.NeedsPerson || t.Status == types.TaskNeedsInput:
		return cmp.Or(t.Detail, string(t.Status))
	case t.Status != types.TaskWorking && t.Status != types.TaskReview:
		return ""
	}
	for _, m := range v.Open {
		if need := v.needOfAll(cmp.Or(m.Agent, m.To), held); m.Thread == t.Thread && need != "" {
			return need
		}
	}
	if t.Status == types.TaskWorking {
		return v.needOfAll(t.Agent, held)
	}
	others := View{Agents: slices.DeleteFunc(slices.Clone(v.Agents), func(agent api.Agent) bool { return agent.Name == t.Agent })}
	return others.needOfAll(t.Reviewer, held)
}

// addWaiting adds the tasks that cannot start without a person. It visits each once.
func (v View) addWaiting(needs, holding map[string]string) {
	byID := types.TasksByID(v.Tasks)
	takers := View{Agents: slices.DeleteFunc(slices.Clone(v.Agents), func(agent api.Agent) bool { return !agent.Worktree })}
	unavailable := func(agent api.Agent) string {
		if id := holding[agent.Name]; id != "" {
			return cmp.Or(held(agent), agent.Name+" has "+id+", which waits for a person")
		}
		return held(agent)
	}
	unmerged := func(id string) bool { return byID[id] == nil || byID[id].Status != types.TaskMerged }
	seen := map[string]bool{}
	var needsPerson func(id string) bool
	needsPerson = func(id string) bool {
		t := byID[id]
		if t == nil || seen[id] || needs[id] != "" || t.Status != types.TaskWaiting || t.Stranded {
			return needs[id] != ""
		}
		seen[id] = true
		need := ""
		if at := slices.IndexFunc(t.After, needsPerson); at >= 0 {
			need = "it comes after " + t.After[at] + ", which waits for a person"
		} else if !slices.ContainsFunc(t.After, unmerged) {
			need = takers.needOfAll(cmp.Or(t.Agent, t.To), unavailable)
		}
		if need != "" {
			needs[id] = need
		}
		return need != ""
	}
	for i := range v.Tasks {
		needsPerson(v.Tasks[i].ID)
	}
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
