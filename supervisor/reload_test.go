package supervisor

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestWhatASaveAppliesAndLeavesPending(t *testing.T) {
	const before = "agents: {a: {plugin: fake}}\nlimits: {max_hops: 5}"
	for _, c := range []struct {
		name, file string
		watch      bool
		// pending and problem are parts of what `crux status` then lists.
		pending, problem string
		agents           []string
		maxHops          int
	}{
		{name: "a tighter limit applies", file: oneAgent + "\nlimits: {max_hops: 3}", maxHops: 3},
		{name: "a looser limit waits", file: oneAgent + "\nlimits: {max_hops: 9}", maxHops: 5, pending: "limits"},
		{name: "a new agent waits", file: twoAgents + "\nlimits: {max_hops: 3}", maxHops: 3, pending: "agent b"},
		{name: "--watch applies all", watch: true, file: twoAgents + "\nlimits: {max_hops: 9}", maxHops: 9, agents: []string{"b"}},
		{name: "a broken file changes nothing", watch: true, file: "agentz: {}", maxHops: 5, problem: "agentz"},
		{name: "a new hub needs a restart", watch: true, file: oneAgent + "\nlimits: {max_hops: 3}\nhub: {listen: '127.0.0.1:4222'}",
			maxHops: 5, pending: "settings changed", problem: "hub has changed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			withTeam(t, before, func(tm *testTeam) {
				tm.s.appliesEverySave = c.watch
				tm.save(c.file)
				tm.wantAgents(slices.Concat([]string{"a"}, c.agents)...)
				team := tm.status()
				tm.wantListed("pending changes", team.Pending, c.pending)
				tm.wantListed("problems", team.Problems, c.problem)
				if got := tm.s.config.Limits.MaxHops; got != c.maxHops {
					tm.Errorf("max_hops is %d, want %d", got, c.maxHops)
				}
			})
		})
	}
}

// wantListed checks that a list mentions a text, or for "" that it is empty.
func (tm *testTeam) wantListed(what string, list []string, want string) {
	tm.Helper()
	got := strings.Join(list, "; ")
	if !strings.Contains(got, want) || want == "" && got != "" {
		tm.Errorf("the %s are %q, want %q", what, got, want)
	}
}

func TestAPendingChangeWaitsForReloadEvenAcrossACrash(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.save(twoAgents)
		tm.crashAndRestart()
		tm.s.catchUpWithSaves()
		tm.wantCalls("a: start")
		tm.wantListed("pending changes", tm.status().Pending, "agent b")
		tm.must(tm.reload(twoAgents))
		tm.wantCalls("b: start")
		tm.wantListed("pending changes", tm.status().Pending, "")
	})
}

func TestWatchTakesAnEmptyFileForASaveInProgress(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		tm.s.appliesEverySave = true
		tm.must(os.WriteFile(tm.filePath(), nil, 0o600))
		tm.s.handleSave()
		tm.wantCalls("a: start")
	})
}
