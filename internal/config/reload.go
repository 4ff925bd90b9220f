package config

import (
	"maps"
	"reflect"
	"slices"

	"crux/pkg/types"
)

// applyLiveChanges returns running with those changes in saved that take effect as soon as
// the file is saved: the patterns of existing plugins, tighter limits and a longer history.
// Agents can edit the file, so a change that could give them more power or delete data
// waits for `crux reload`. pending describes each of those. Neither argument is modified.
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
	return next, describeChanges(next, saved)
}

// describeChanges returns a phrase for each difference, for `crux status`.
func describeChanges(running, saved *Config) []string {
	changes := differences("agent", byName(running.Agents), byName(saved.Agents))
	sameName := func(a, b types.AgentConfig) bool { return a.Name == b.Name }
	if len(changes) == 0 && !slices.EqualFunc(running.Agents, saved.Agents, sameName) {
		changes = append(changes, "agents reordered")
	}
	changes = append(changes, differences("plugin", running.Plugins, saved.Plugins)...)
	if !slices.Equal(running.Routes, saved.Routes) {
		changes = append(changes, "routes changed")
	}
	if running.Limits != saved.Limits {
		changes = append(changes, "limits raised")
	}
	if running.Keep != saved.Keep {
		changes = append(changes, "keep shortened, which deletes history")
	}
	if !slices.Equal(running.Work.Writable, saved.Work.Writable) {
		changes = append(changes, "sandbox.writable changed")
	}
	if !reflect.DeepEqual(otherSettings(*running), otherSettings(*saved)) {
		changes = append(changes, "project settings changed")
	}
	return changes
}

// tighterBudget returns the lower of each limit, if both budgets cover the same period.
func tighterBudget(running, saved types.Budget) types.Budget {
	if running == (types.Budget{}) {
		return saved
	}
	if running.Daily == saved.Daily {
		running.Tokens = lowerLimit(running.Tokens, saved.Tokens)
		running.Cost = lowerLimit(running.Cost, saved.Cost)
	}
	return running
}

// lowerLimit is like min, but zero means no limit.
func lowerLimit[T int64 | float64](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// otherSettings clears the fields for which describeChanges has a phrase. The rest are
// compared as a whole, so that a change to a new key is always reported.
func otherSettings(c Config) Config {
	c.Path = ""
	c.Root = ""
	c.Agents = nil
	c.Plugins = nil
	c.Routes = nil
	c.Limits = Limits{}
	c.Keep = Keep{}
	c.Work.Writable = nil
	return c
}

func longerKeep(a, b Keep) Keep {
	return Keep{max(a.Messages, b.Messages), max(a.Events, b.Events), max(a.Traffic, b.Traffic)}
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
