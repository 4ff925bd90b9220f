//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"crux/e2e/fakeagent/coder"
	"crux/pkg/types"
)

// cleanNight makes up a night in which b comes after a, and all goes well.
func cleanNight() *nightEvidence {
	e := &nightEvidence{files: map[string][]string{coder.ListPath("l"): {"b"}}, asked: map[string]string{}}
	e.script.Tasks = map[string]coder.Task{"a": {}, "b": {Needs: []string{"a"}, List: "l"}}
	for _, id := range []string{"a", "b"} {
		e.commits = append(e.commits, baseCommit{id: id, changed: e.filesOf(id), digest: id})
		e.files[coder.Files(id)[0]] = []string{"a line of " + id}
		e.journal = append(e.journal,
			coder.Entry{Kind: coder.Wrote, Task: id, Text: "a line of " + id}, coder.Entry{Kind: coder.GatePassed, Text: id})
	}
	return e
}

func TestNightJudge(t *testing.T) {
	t.Parallel()
	type change = func(e *nightEvidence)
	commits := func(commit baseCommit) change {
		return func(e *nightEvidence) { e.commits = append(e.commits, commit) }
	}
	logs := func(event types.Event) change { return func(e *nightEvidence) { e.events = append(e.events, event) } }
	records := func(entry coder.Entry) change { return func(e *nightEvidence) { e.journal = append(e.journal, entry) } }
	notice := logs(types.Event{Kind: types.EventNotice, Cause: types.CauseTask})
	redBase := func(e *nightEvidence) { e.redBases++ }
	const miscounted = "not merged once"
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"clean":                      {nil, ""},
		"missing":                    {[]change{func(e *nightEvidence) { e.commits = e.commits[:1] }}, miscounted},
		"twice":                      {[]change{commits(baseCommit{changed: coder.Files("a"), digest: "a"})}, miscounted},
		"in part":                    {[]change{func(e *nightEvidence) { e.commits[0].changed = coder.Files("a")[:2] }}, miscounted},
		"dropped from its list":      {[]change{func(e *nightEvidence) { delete(e.files, coder.ListPath("l")) }}, miscounted},
		"a commit of no task":        {[]change{commits(baseCommit{digest: "b"})}, miscounted},
		"a teammate's broken commit": {[]change{commits(baseCommit{author: teammate, failure: errors.New("red")})}, ""},
		"before its dependency":      {[]change{func(e *nightEvidence) { slices.Reverse(e.commits) }}, "out of order"},
		"red":                        {[]change{func(e *nightEvidence) { e.commits[1].failure = errors.New("red") }}, "unchecked"},
		"never gated":                {[]change{func(e *nightEvidence) { e.commits[1].digest = "other" }}, "unchecked"},
		"written anew":               {[]change{records(coder.Entry{Kind: coder.Wrote, Task: "a", Text: "an earlier line"})}, "lost work"},
		"a port in use":              {[]change{records(coder.Entry{Kind: coder.Wronged})}, "wronged"},
		"failed for a while":         {[]change{logs(types.Event{Kind: types.EventTask, Status: "failed"})}, "asked"},
		"waited for a person":        {[]change{func(e *nightEvidence) { e.asked["a"] = "an approval" }}, "asked"},
		"a notice":                   {[]change{notice}, "asked"},
		"one for a red base":         {[]change{redBase, notice}, ""},
		"two for a red base":         {[]change{redBase, notice, notice}, "asked"},
	} {
		e := cleanNight()
		for _, apply := range c.changes {
			apply(e)
		}
		if findings := e.judge(); strings.Join(slices.Sorted(maps.Keys(findings)), ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, findings, c.want)
		}
	}
}

func TestNightCountsWastedTurns(t *testing.T) {
	t.Parallel()
	prompted := coder.Entry{Kind: coder.Prompted, Task: "a"}
	finished := coder.Entry{Kind: coder.Finished, Task: "a"}
	e := nightEvidence{journal: []coder.Entry{
		prompted, {Kind: coder.Struck, Task: "a", Text: string(coder.Crash)},
		{Kind: coder.Prompted, Task: "b"},
		prompted,
		prompted, finished,
		{Kind: coder.Prompted, Task: "a", Text: "the gate failed: " + coder.FlakyFailure}, finished,
	}}
	equal(t, fmt.Sprint(e.wastedTurns()), "map[crash:1 flaky gate:1 killed:1]")
}
