package story

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

var start = time.Date(2027, 1, 1, 22, 0, 0, 0, time.UTC)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func status(second int, status types.TaskStatus, detail string) types.Event {
	return types.Event{Time: at(second), Kind: types.EventTask, Status: types.Status(status), Detail: detail}
}

func step(second int, agent string, status types.Status, detail string) types.Event {
	return types.Event{Time: at(second), Kind: types.EventMessage, ID: "m1", Agent: agent, Status: status, Detail: detail}
}

func tool(second int, step types.Status, call, subject string) types.Event {
	return types.Event{Time: at(second), Kind: types.EventTool, ID: "m1", Status: step, Tool: "Bash", Call: call, Detail: subject}
}

func answer(second int, answer, summary string) types.Event {
	return types.Event{Time: at(second), Kind: types.EventApproval, Message: "m1", Answer: answer, By: "user", Detail: summary}
}

func expect(t *testing.T, entries []types.StoryEntry, want string) {
	t.Helper()
	got := "\n"
	for _, entry := range entries {
		got += strings.TrimSpace(fmt.Sprintf("%v %s | %s", entry.Time.Sub(start).Seconds(), entry.Label, entry.Text)) + "\n"
		for _, line := range entry.Lines {
			got += "  " + line + "\n"
		}
	}
	if got != want+"\n" {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestAWholeStory(t *testing.T) {
	change := &types.DiffStat{Count: 4, Added: 7, Removed: 2, Files: []types.ChangedFile{
		{Path: "tax.go", Status: "modified", Added: 5, Removed: 2},
		{Path: "new\nline.png", Status: "added", IsBinary: true},
		{Path: "b.go", OldPath: "a.go", Status: "renamed"},
	}}
	expect(t, Build(Input{
		Task: types.Task{
			From: "user", To: "dev", Text: "Add VAT", OriginalText: "Add a levy", Created: start, Base: "main", Commit: "0123456789abcdef",
		},
		Events: []types.Event{
			status(0, types.TaskWaiting, ""),
			{Time: at(1), Kind: types.EventText, Was: "Add tax\n\nOf \x1b8%.", Detail: "Add VAT"},
			step(2, "dev", types.StatusQueued, ""),
			step(3, "dev", types.StatusDelivering, ""),
			step(4, "dev", types.StatusDelivered, ""),
			step(5, "", types.StatusQueued, "a usage limit"),
			step(98, "dev", types.StatusDelivering, ""),
			step(99, "dev", types.StatusQueued, ""),
			step(100, "dev", types.StatusDelivering, ""),
			step(101, "dev", types.StatusDelivered, ""),
			tool(101, "started", "c1", "cd x\nmake"),
			answer(102, "approved", "Bash: make"),
			tool(103, "failed", "c1", "cd x\nmake"),
			{Time: at(192), Kind: types.EventRemedy, Detail: "the gate was run again"},
			{Time: at(193), Kind: types.EventChange, Change: change},
			{Time: at(194), Kind: types.EventReview, Agent: "critic", Answer: "changes", Detail: "Round it.\nAnd test it."},
			{Time: at(195), Kind: types.EventReview, Agent: "critic", Answer: "pass", Detail: "pass"},
			status(196, types.TaskProposed, "its pull request is open"),
			status(197, types.TaskMerged, ""),
		},
		Messages:  []types.Message{{ID: "m1", Agent: "dev", Text: "Add VAT", Reply: "It is\nadded.", Status: types.StatusDone, Updated: at(190)}},
		Gates:     []types.GateRun{{Number: 1, Name: "test", Started: at(191), Ended: new(at(192)), Outcome: types.GatePassed}},
		Risks:     []types.RiskNote{{Risk: types.RiskFlakyGate, Text: "it is flaky", Facts: []string{"test failed"}, Output: "FAIL\n"}},
		TurnUsage: map[string]api.Spending{"m1": {Sum: 30, Cost: new(0.5)}},
		Usage: api.Usage{
			Total:  api.Spending{Tokens: types.Tokens{Input: 10, Output: 20, CacheRead: 4}, Sum: 34, Cost: new(0.5)},
			Agents: []api.Spending{{Name: "dev", Sum: 30, Cost: new(0.5)}, {Name: "critic", Sum: 4}}, Unpriced: []string{"small"},
		},
	}), `
0 added | by user for dev: Add tax
  Of 8%.
0 waiting |
1 edited | it now reads: Add VAT
3 turn | m1 to dev: Add VAT
5 reply | m1 from dev, queued again after 2s: a usage limit
100 turn | m1 to dev: Add VAT
101 tool failed | Bash: cd x ↵ make
102 approved | by user: Bash: make
190 reply | m1 from dev, done after 1m30s (30 tokens, cost 0.5000): It is added.
191 run 1 | test passed in 1s
192 remedy | the gate was run again
193 changed | 4 files, +7 -2
  +5 -2      tax.go
  binary     new\nline.png (added)
  +0 -0      b.go (was a.go)
  and 1 more, which `+"`crux task diff`"+` has
194 verdict | critic asks for changes: Round it.
  And test it.
195 verdict | critic lets it pass
196 proposed | its pull request is open
197 merged | into main as 0123456789
197 risk | flaky_gate: it is flaky
  test failed
  FAIL
197 used | 34 tokens, cost 0.5000 (10 in, 20 out, 4 cached)
  dev: 30 tokens, cost 0.5000
  critic: 4 tokens
  the cost leaves out what has no price: small`)
}

func TestAStoryWhoseEventsArePruned(t *testing.T) {
	expect(t, Build(Input{
		Task:     types.Task{From: "user", To: "dev", Text: "Add VAT", OriginalText: "Add tax", Created: start},
		Messages: []types.Message{{ID: "m1", Agent: "dev", Text: "Add tax", Error: "it crashed", Status: types.StatusFailed, Created: at(1), Updated: at(9)}},
	}), `
0 added | by user for dev: Add tax
0 … | its steps, tool calls and changes that are older than keep.events are gone
1 turn | m1 to dev: Add tax
9 reply | m1 from dev, failed: it crashed`)
}

func TestEachCallIsToldOnce(t *testing.T) {
	expect(t, toolEntries([]types.Event{
		// With no ids: one that is denied, and then the same twice at once.
		tool(1, "started", "", "make"), tool(2, "started", "", "make"), tool(3, "started", "", "make"),
		tool(4, "failed", "", "make"), tool(5, "ended", "", "make"),
		// A connector's: one that gets a better title, and one that is only reported at its end.
		tool(6, "started", "c", "Edit"), tool(7, "started", "c", "Edit a.go"), tool(8, "ended", "c", ""), tool(9, "ended", "", "ls"),
	}), `
1 tool | Bash: make
2 tool | Bash: make
3 tool failed | Bash: make
6 tool | Bash: Edit a.go
9 tool | Bash: ls`)
}

func TestFoldKeepsTheEndsAndTheTroubles(t *testing.T) {
	var events []types.Event
	for i := range 5000 {
		end := types.Status("ended")
		if i >= 100 && i < 200 {
			end = "failed"
		}
		events = append(events, tool(i, end, fmt.Sprint(i), fmt.Sprint("step ", i)))
		if i == 3000 {
			events = append(events, answer(i, "denied", "Bash: rm -rf"))
		}
	}
	long := types.StoryEntry{Kind: types.StoryChange, Lines: strings.Split(strings.Repeat("x\n", 99)+"last", "\n")}
	folded := Fold(append(toolEntries(events), long))
	if len(folded) != 35 {
		t.Fatalf("%d entries are left", len(folded))
	}
	expect(t, folded[9:12], `
9 tool | Bash: step 9
10 … | 90 more calls: 90 Bash
100 tool failed | Bash: step 100`)
	expect(t, folded[21:25], `
110 … | 2891 more calls: 2891 Bash; 90 failed
3000 denied | by user: Bash: rm -rf
3001 … | 1989 more calls: 1989 Bash
4990 tool | Bash: step 4990`)
	if last := folded[34]; !last.IsFolded || len(last.Lines) != 21 || last.Lines[10] != "… 80 more lines" || last.Lines[20] != "last" {
		t.Errorf("the long text is %+v", last)
	}
}
