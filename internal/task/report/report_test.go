package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

// sections names the sections of a report that are not empty, each with the command of its first entry.
func sections(r Report) string {
	var found []string
	for name, tasks := range map[string][]Task{
		"merged": r.Merged, "failed": r.Failed, "cancelled": r.Cancelled, "reverted": r.Reverted, "waiting": r.Waiting, "open": r.Open,
		"proposed": r.Proposed,
	} {
		if len(tasks) > 0 {
			found = append(found, name, tasks[0].Command)
		}
	}
	if r.Earlier > 0 {
		found = append(found, "earlier")
	}
	if len(r.Approvals) > 0 {
		found = append(found, "approvals")
	}
	if len(r.Held) > 0 {
		found = append(found, "held", r.Held[0].Command)
	}
	if len(r.Nodes) > 0 {
		found = append(found, "nodes")
	}
	return strings.TrimSpace(strings.Join(found, " "))
}

var person = &types.WaitsFor{Command: "crux act", Person: true}

func TestSectionOfATask(t *testing.T) {
	since := time.Unix(1_800_000_000, 0)
	for _, test := range []struct {
		task types.Task
		want string
	}{
		{types.Task{Status: types.TaskMerged, Updated: since}, "merged"},
		{types.Task{Status: types.TaskFailed, Updated: since}, "failed crux task retry t1"},
		{types.Task{Status: types.TaskCancelled, Updated: since}, "cancelled crux task retry t1"},
		{types.Task{Status: types.TaskReverted, Updated: since}, "reverted crux task retry t1"},
		{types.Task{Status: types.TaskFailed, Updated: since.Add(-time.Second)}, "earlier"},
		{types.Task{Status: types.TaskWorking}, "open"},
		{types.Task{Status: types.TaskProposed, WaitsFor: &types.WaitsFor{Cause: types.WaitForge}}, "proposed"},
		{types.Task{Status: types.TaskProposed, NeedsPerson: true, WaitsFor: person}, "waiting crux act"},
		{types.Task{Status: types.TaskWorking, WaitsFor: person}, "open crux act"},
		{types.Task{Status: types.TaskNeedsInput, NeedsPerson: true, WaitsFor: person}, "waiting crux act"},
		{types.Task{Status: types.TaskWaiting, Stranded: true}, "waiting crux task show t1"},
	} {
		test.task.ID = "t1"
		r := Build(Input{Since: since, Tasks: []types.Task{test.task}})
		if got := sections(r); got != test.want || r.IsEmpty() != (got == "earlier") {
			t.Errorf("%s: got %q (empty: %t), want %q", test.task.Status, got, r.IsEmpty(), test.want)
		}
	}
}

func TestSectionOfAnAgentOrANode(t *testing.T) {
	waiting := []api.Agent{{Name: "a", NeedsPerson: true, WaitsFor: person}}
	paused := []api.Agent{{Name: "a", NeedsPerson: true, WaitsFor: person, Paused: true}}
	approval := []api.Approval{{Agent: "a"}}
	for name, test := range map[string]struct {
		in   Input
		want string
	}{
		"waits for no person":      {Input{Agents: []api.Agent{{WaitsFor: &types.WaitsFor{}}}}, ""},
		"waits for a person":       {Input{Agents: waiting}, "held crux act"},
		"asks":                     {Input{Agents: waiting, Approvals: approval}, "approvals"},
		"asks, and is paused":      {Input{Agents: paused, Approvals: approval}, "approvals held crux act"},
		"node with nothing queued": {Input{IsRunning: true, Nodes: []api.Node{{}}}, ""},
		"node with a message":      {Input{IsRunning: true, Nodes: []api.Node{{Messages: 1}}}, "nodes"},
		"node with a request":      {Input{IsRunning: true, Nodes: []api.Node{{Requests: 1}}}, "nodes"},
		"node of a stopped team":   {Input{Nodes: []api.Node{{}}}, "nodes"},
	} {
		if got := sections(Build(test.in)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestATaskCostsWhatItsThreadHasEverUsed(t *testing.T) {
	r := Build(Input{
		Tasks:       []types.Task{{Thread: "m1"}, {}},
		TotalUsage:  api.Usage{Threads: []api.Spending{{Name: "", Sum: 7}, {Name: "m1", Sum: 100}}},
		PeriodUsage: api.Usage{Total: api.Spending{Sum: 30}, Threads: []api.Spending{{Name: "m1", Sum: 30}}},
	})
	if r.Open[0].Tokens != 100 || r.Open[1].Tokens != 0 || r.Total.Sum != 30 {
		t.Errorf("got %+v", r)
	}
}

func TestNoSectionIsNull(t *testing.T) {
	data, err := json.Marshal(Build(Input{}))
	const want = `{"since":null,"earlier":0,"running":false,"merged":[],"failed":[],"cancelled":[],"reverted":[],` +
		`"waiting":[],"open":[],"approvals":[],"held":[],"nodes":[],`
	if err != nil || !strings.HasPrefix(string(data), want) {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestAnAgentOfAnOlderSupervisorIsHeldWithoutAWait(t *testing.T) {
	r := Build(Input{Agents: []api.Agent{{Name: "a", NeedsPerson: true}}})
	if got, want := sections(r), "held crux attach a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRemediesAreSummedUp(t *testing.T) {
	remedy := func(remedy types.Remedy, task, agent string) types.Event {
		return types.Event{Kind: types.EventRemedy, Remedy: remedy, ID: task, Agent: agent}
	}
	r := Build(Input{Remedies: []types.Event{
		remedy(types.RemedySupervisor, "", ""),
		remedy(types.RemedyContinue, "t1", "a"), remedy(types.RemedyContinue, "t1", "a"), remedy(types.RemedyContinue, "t2", "b"),
		{Kind: types.EventApproval, ID: "aa700e", Agent: "b"},
	}})
	got, _ := json.Marshal(r.Remedies)
	want := `[{"remedy":"continue","count":3,"tasks":["t1","t2"],"agents":["a","b"]},` +
		`{"remedy":"supervisor_restart","count":1,"tasks":[],"agents":[]},{"remedy":"denial","count":1,"tasks":[],"agents":["b"]}]`
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRiskyTasksComeFirst(t *testing.T) {
	since := time.Unix(1_800_000_000, 0)
	task := func(id string, status types.TaskStatus, risks ...types.Risk) types.Task {
		return types.Task{ID: id, Status: status, Risks: risks, Updated: since}
	}
	broken := task("broken", types.TaskProposed, types.RiskFlakyGate, types.RiskOldTestsFail)
	broken.OldTests = &types.OldTests{Gate: "test", Files: []string{"a_test.go"}, AcceptedBy: "critic"}
	earlier := []store.EarlierMerge{
		{Time: since.Add(-time.Second), Commit: "too old"},
		{Time: since, Commit: "first", Risks: []types.RiskNote{{Risk: types.RiskOutOfScope}}},
	}
	r := Build(Input{
		Since: since,
		Tasks: []types.Task{
			task("plain", types.TaskMerged), task("flaky", types.TaskMerged, types.RiskFlakyGate), broken,
			task("dropped", types.TaskCancelled, types.RiskOldTestsFail), task("again", types.TaskWorking),
		},
		Stored: []store.Task{{Task: types.Task{ID: "again"}, Progress: store.Progress{EarlierMerges: earlier}}},
	})
	var got []string
	for _, section := range [][]Task{r.Risky, r.Merged, r.Open} {
		for _, task := range section {
			got = append(got, strings.TrimSpace(task.ID+" "+task.Commit))
		}
		got = append(got, "|")
	}
	if want := "broken again first flaky | again first flaky plain | again |"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
	facts := strings.Join(r.Risky[0].RiskNotes[1].Facts, "; ")
	if want := `the gate "test" fails with the base's a_test.go; accepted by critic`; facts != want {
		t.Errorf("got %q, want %q", facts, want)
	}
}
