package config

import (
	"strings"
	"testing"
)

func TestLive(t *testing.T) {
	full := contents(t, "testdata/full.yaml")
	const engineer = "  engineer:\n    plugin: my-tool\n"
	for name, test := range map[string]struct {
		// Both are pairs of old and new text.
		applies, waits []string
		pending        []string
	}{
		"nothing":       {},
		"patterns":      {applies: []string{"^> $", "^>> $", "settle: 50ms", "settle: 1s"}},
		"tighter limit": {applies: []string{"max_hops: 5", "max_hops: 4\n  max_queue: 9\n  max_attempts: 2"}},
		"one limit each way": {
			applies: []string{"limits:", "limits:\n  max_queue: 9"},
			waits:   []string{"max_hops: 5", "max_hops: 6"}, pending: []string{"limits raised"},
		},
		"pattern and binary": {
			applies: []string{"^503", "^5.."},
			waits:   []string{"binary: my-tool", "binary: sh"}, pending: []string{"plugin my-tool changed"},
		},
		"one age each way": {
			applies: []string{"events: 1.5d", "events: 2d"},
			waits:   []string{"Forever", "900d"}, pending: []string{"keep shortened, which deletes history"},
		},
		"permission":     {waits: []string{"elevated", "autonomous"}, pending: []string{"agent lead-1 changed", "agent lead-2 changed"}},
		"replicas":       {waits: []string{"replicas: 2", "replicas: 3"}, pending: []string{"agent lead-3 added"}},
		"order":          {waits: []string{engineer, "", "agents:\n", "agents:\n" + engineer}, pending: []string{"agents reordered"}},
		"renamed plugin": {waits: []string{"Small.1", "big"}, pending: []string{"plugin Small.1 removed", "plugin big added"}},
		"route's match":  {waits: []string{"match: done", "match: ok"}, pending: []string{"routes changed"}},
		"project":        {waits: []string{"café", "bar"}, pending: []string{"project settings changed"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := newProject(t, "")
			from := func(text string) *Config { return loadPath(t, write(t, path, text)) }
			applied := strings.NewReplacer(test.applies...).Replace(full)
			edited := strings.NewReplacer(test.waits...).Replace(applied)
			running, saved := from(full), from(edited)

			next, pending := applyLiveChanges(running, saved)
			equal(t, next, from(applied))
			equal(t, pending, test.pending)
			equal(t, running, from(full))
			equal(t, saved, from(edited))
		})
	}
}

func TestOnlyATighterBudgetAppliesAtOnce(t *testing.T) {
	running := load(t, "budget: {tokens: 100}\nagents: {a: {plugin: claude, budget: 50}, b: {plugin: claude}}")
	next, pending := applyLiveChanges(running, load(t, "budget: {tokens: 90}\nagents: {a: {plugin: claude}, b: {plugin: claude, budget: 5}}"))
	equal(t, []int64{next.Budget.Tokens, next.Agents[0].Budget.Tokens, next.Agents[1].Budget.Tokens}, []int64{90, 50, 5})
	equal(t, pending[0], "agent a changed")
	next, _ = applyLiveChanges(running, load(t, "budget: {tokens: 90, per: day}"))
	equal(t, next.Budget, running.Budget)
}
