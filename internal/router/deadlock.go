package router

import (
	"maps"
	"slices"
)

// WouldDeadlock reports whether an agent's wait could never end. waits holds, by agent,
// the ids of the messages whose replies that agent is waiting for.
func (r *Router) WouldDeadlock(agent string, waits map[string][]string) bool {
	b := r.board
	// Assume that every waiting agent is stuck. Then repeatedly remove those whose messages all
	// have a recipient that is not stuck. The agents that remain can only be waiting for each other.
	stuck := maps.Clone(waits)
	canWork := func(name string) bool { return stuck[name] == nil }
	isBlocked := func(id string) bool {
		return b.open[id] != nil && b.recalled[id] == nil && !slices.ContainsFunc(b.recipients(id), canWork)
	}
	for {
		before := len(stuck)
		maps.DeleteFunc(stuck, func(_ string, ids []string) bool { return !slices.ContainsFunc(ids, isBlocked) })
		if len(stuck) == before {
			return stuck[agent] != nil
		}
	}
}
