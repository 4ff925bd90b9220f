package config

import (
	"maps"
	"reflect"
	"slices"

	"crux/pkg/types"
)

// applyLiveChanges returns running with the part of saved that applies at once: patterns of
// existing plugins, tighter limits and a longer history. Agents can edit the file,
// so whatever could give them more or destroy data waits for a reload; pending
// names each such difference. Neither argument is modified.
func applyLiveChanges(running, saved *Config) (next *Config, pending []string) {
	next = new(*running)
	next.Plugins = maps.Clone(running.Plugins)
	for name, spec := range next.Plugins {
		if changed, ok := saved.Plugins[name]; ok {
			spec.Patterns = changed.Patterns
			next.Plugins[name] = spec
		}
	}
	next.Limits.MaxHops = min(running.Limits.MaxHops, saved.Limits.MaxHops)
	next.Limits.MaxAttempts = min(running.Limits.MaxAttempts, saved.Limits.MaxAttempts)
	next.Limits.MaxQueue = min(running.Limits.MaxQueue, saved.Limits.MaxQueue)
	next.Limits.MaxRate = min(running.Limits.MaxRate, saved.Limits.MaxRate)
	next.Budget = tighterBudget(running.Budget, saved.Budget)
	next.Keep = longerKeep(running.Keep, saved.Keep)
	next.Agents = slices.Clone(running.Agents)
	savedAgents := byName(saved.Agents)
	for i, agent := range next.Agents {
		next.Agents[i].Budget = tighterBudget(agent.Budget, savedAgents[agent.Name].Budget)
	}

	pending = differences("agent", byName(next.Agents), savedAgents)
	sameName := func(a, b types.AgentConfig) bool { return a.Name == b.Name }
	if len(pending) == 0 && !slices.EqualFunc(next.Agents, saved.Agents, sameName) {
		pending = append(pending, "agents reordered")
	}
	pending = append(pending, differences("plugin", next.Plugins, saved.Plugins)...)
	if !slices.Equal(next.Routes, saved.Routes) {
		pending = append(pending, "routes changed")
	}
	if next.Limits != saved.Limits {
		pending = append(pending, "limits raised")
	}
	if next.Keep != saved.Keep {
		pending = append(pending, "keep shortened, which deletes history")
	}
	if !reflect.DeepEqual(otherSettings(*next), otherSettings(*saved)) {
		pending = append(pending, "project settings changed")
	}
	return next, pending
}

// tighterBudget returns the lower of each bound, if the two budgets count over the same time.
func tighterBudget(running, saved types.Budget) types.Budget {
	if running == (types.Budget{}) {
		return saved
	}
	if running.Daily == saved.Daily {
		running.Tokens, running.Cost = lowerLimit(running.Tokens, saved.Tokens), lowerLimit(running.Cost, saved.Cost)
	}
	return running
}

// lowerLimit is min for bounds, of which zero is none.
func lowerLimit[T int64 | float64](a, b T) T {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// otherSettings is what Live has no phrase of its own for, so that a change to a new key
// cannot go unreported.
func otherSettings(c Config) Config {
	c.Path = ""
	c.Root = ""
	c.Agents = nil
	c.Plugins = nil
	c.Routes = nil
	c.Limits = Limits{}
	c.Keep = Keep{}
	return c
}

func byName(agents []types.AgentConfig) map[string]types.AgentConfig {
	named := make(map[string]types.AgentConfig, len(agents))
	for _, agent := range agents {
		named[agent.Name] = agent
	}
	return named
}

func differences[T any](kind string, before, after map[string]T) []string {
	var found []string
	for name, old := range before {
		if now, ok := after[name]; !ok {
			found = append(found, kind+" "+name+" removed")
		} else if !reflect.DeepEqual(old, now) {
			found = append(found, kind+" "+name+" changed")
		}
	}
	for name := range after {
		if _, ok := before[name]; !ok {
			found = append(found, kind+" "+name+" added")
		}
	}
	slices.Sort(found)
	return found
}
