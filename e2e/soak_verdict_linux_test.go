//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
)

// cleanRun makes up a run in which agent a answers every message.
func cleanRun(messages int) *evidence {
	e := &evidence{logs: map[string][]string{}, stored: make([]types.Message, messages)}
	for n := range messages {
		l := &letter{to: "a", text: fmt.Sprint("say ", n), reply: fmt.Sprint(n)}
		e.stored[n] = types.Message{ID: fmt.Sprint("m", n), Agent: "a", Text: l.text, Reply: l.reply, Status: types.StatusDone}
		l.end.Store(&e.stored[n])
		e.letters, e.logs["a"] = append(e.letters, l), append(e.logs["a"], l.text)
	}
	return e
}

func TestSoakJudge(t *testing.T) {
	t.Parallel()
	type change = func(e *evidence)
	ends := func(n int, status types.Status) change { return func(e *evidence) { e.stored[n].Status = status } }
	// A kill falls while the first three are open, and the hundredth is the next to be sent.
	kills := func(agent string) change {
		return func(e *evidence) {
			e.blows = append(e.blows, blow{killed: []string{agent}, open: e.letters[:3], next: 100})
		}
	}
	takes := func(agent, text string) change {
		return func(e *evidence) { e.logs[agent] = append(e.logs[agent], text) }
	}
	misses := func(e *evidence) { e.logs["a"] = e.logs["a"][1:] }
	toRole := func(e *evidence) { e.letters[0].to = "dev" }
	claims := func(agent string) change { return func(e *evidence) { e.stored[0].Agent = agent } }
	fated := func(f fate) change { return func(e *evidence) { e.letters[1].fate = f } }
	cuts := func(answer string) change {
		return func(e *evidence) { e.stored[1].Reply = types.CutByTokens.Mark(answer) }
	}
	const failed, unconfirmed = types.StatusFailed, types.StatusUnconfirmed
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"clean":                       {nil, ""},
		"done but in no log":          {[]change{kills("a"), misses}, "lost"},
		"twice in a log":              {[]change{kills("a"), takes("a", "say 0")}, "doubled"},
		"in two logs":                 {[]change{toRole, takes("c", "say 0")}, "astray, doubled"},
		"run together":                {[]change{takes("a", "say 0say 0")}, "garbled"},
		"late":                        {[]change{misses, takes("a", "say 0")}, "out of order"},
		"in another's log":            {[]change{misses, takes("b", "say 0")}, "astray"},
		"given to the role's other":   {[]change{toRole, misses, takes("c", "say 0"), claims("c")}, ""},
		"given outside the role":      {[]change{toRole, misses, takes("b", "say 0"), claims("b")}, "astray"},
		"another's reply":             {[]change{func(e *evidence) { e.stored[1].Reply = "0" }}, "wrong reply"},
		"cut for no reason":           {[]change{cuts("1")}, "lost"},
		"cut by a blow":               {[]change{kills("a"), cuts("1")}, ""},
		"cut as scripted":             {[]change{fated(cutShort), cuts("1")}, ""},
		"cut, and another's":          {[]change{fated(atRisk), cuts("0")}, "wrong reply"},
		"cut, and not marked":         {[]change{fated(cutShort)}, "wrong reply"},
		"failed as scripted":          {[]change{fated(doomed), ends(1, failed)}, ""},
		"done after a crash":          {[]change{fated(doomed)}, "wrong reply"},
		"again after a crash":         {[]change{fated(doomed), ends(1, failed), takes("a", "say 1")}, "doubled"},
		"stored twice":                {[]change{func(e *evidence) { e.stored = append(e.stored, e.stored[0]) }}, "misreported"},
		"changed after its end":       {[]change{func(e *evidence) { e.stored = slices.Clone(e.stored) }, ends(0, failed)}, "misreported"},
		"failed for no reason":        {[]change{ends(0, failed)}, "lost"},
		"failed by a kill":            {[]change{kills("a"), ends(0, failed)}, ""},
		"failed by another's kill":    {[]change{kills("b"), ends(0, failed)}, "lost"},
		"failed long after a kill":    {[]change{kills("a"), ends(200, failed)}, "lost"},
		"two failed by one kill":      {[]change{kills("a"), ends(0, failed), ends(1, failed)}, "lost"},
		"cancelled":                   {[]change{kills("a"), ends(0, types.StatusCancelled)}, "lost"},
		"unconfirmed for no reason":   {[]change{ends(0, unconfirmed)}, "lost"},
		"one in 2,000 is unconfirmed": {[]change{kills("a"), ends(0, unconfirmed)}, ""},
		"two in 2,000 are":            {[]change{kills("a"), kills("a"), ends(0, unconfirmed), ends(1, unconfirmed)}, "unconfirmed"},
	} {
		e := cleanRun(2000)
		for _, apply := range c.changes {
			apply(e)
		}
		if v := e.judge(); strings.Join(slices.Sorted(maps.Keys(v)), ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, v, c.want)
		}
	}
}

func TestSoakSeesGrowth(t *testing.T) {
	t.Parallel()
	first := footprint{pid: 7, messages: longRun, goroutines: 20, descriptors: 10, heapKB: 1000, residentKB: 9000}
	equal(t, first.within(first), true)
	for name, grow := range map[string]func(*footprint){
		"another process": func(f *footprint) { f.pid++ },
		"a goroutine":     func(f *footprint) { f.goroutines++ },
		"a descriptor":    func(f *footprint) { f.descriptors++ },
		"heap":            func(f *footprint) { f.heapKB += heapSlackKB + 1 },
		"resident memory": func(f *footprint) { f.residentKB += residentSlackKB + 1 },
	} {
		last := first
		grow(&last)
		if last.within(first) {
			t.Errorf("%s goes unseen", name)
		}
	}
}
