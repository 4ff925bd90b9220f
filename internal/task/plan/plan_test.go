package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/task"
	"crux/pkg/types"
)

var devTeam = []types.AgentConfig{{Name: "lead", Role: "lead"}, {Name: "dev-1", Role: "dev", Worktree: true}}

// entries makes a plan file with one task on each line. "b a" is the task b, which comes after a.
func entries(lines ...string) (file []config.PlanTask) {
	for i, line := range lines {
		ids := strings.Fields(line)
		file = append(file, config.PlanTask{ID: ids[0], Text: "do " + ids[0], After: ids[1:], Line: i + 1})
	}
	return file
}

func existing(id string, status types.TaskStatus, after ...string) types.Task {
	return types.Task{ID: id, Text: "do " + id, Status: status, After: after}
}

func TestCheckReportsEachProblemAtItsLine(t *testing.T) {
	twoRoles := Team(devTeam, []api.Agent{{Name: "lead", Role: "other", Worktree: true}, {Name: "added", Role: "docs", Worktree: true}})
	for name, test := range map[string]struct {
		file  []config.PlanTask
		team  []types.AgentConfig
		known []types.Task
		want  []string
	}{
		"valid in any order":       {file: entries("b a", "a"), team: devTeam},
		"after an existing task":   {file: entries("b a"), team: devTeam, known: []types.Task{existing("a", types.TaskMerged)}},
		"new text for a failed id": {file: entries("a"), team: devTeam, known: []types.Task{{ID: "a", Status: types.TaskFailed}}},
		"new text for a merged id": {
			file: entries("b", "a"), team: devTeam, known: []types.Task{{ID: "a", Status: types.TaskMerged}},
			want: []string{`2: the id "a" is that of another task`},
		},
		"unknown dependencies": {
			file: entries("a x", "b", "c y"), team: devTeam,
			want: []string{`1: the task a is after "x"`, `3: the task c is after "y"`},
		},
		"cycle":         {file: entries("a c", "b a", "c b", "d"), team: devTeam, want: []string{"3: these tasks wait for each other"}},
		"no worktrees":  {file: entries("a"), team: devTeam[:1], want: []string{"1: no agent has a worktree"}},
		"several roles": {file: entries("a"), team: twoRoles, want: []string{"1: several roles have worktrees; add to: with one of: dev, docs"}},
	} {
		_, err := Check("plan.yaml", test.file, test.team, test.known)
		problems, _ := errors.AsType[config.Problems](err)
		matches := slices.EqualFunc(problems, test.want, func(p config.Problem, want string) bool {
			return strings.HasPrefix(fmt.Sprint(p.Line, ": ", p.Message), want)
		})
		if !matches || (err == nil) != (test.want == nil) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestCheckFillsInTheRoleAndIgnoresWhiteSpace(t *testing.T) {
	known := []types.Task{{ID: "a", Text: "do\n  a", Status: types.TaskWorking}}
	planned, err := Check("plan.yaml", entries("a"), devTeam, known)
	if err != nil || planned[0].To != "dev" || planned[0].Text != known[0].Text {
		t.Errorf("got %+v, %v", planned, err)
	}
}

func TestOrder(t *testing.T) {
	for name, test := range map[string]struct {
		file  []config.PlanTask
		known []types.Task
		want  string
	}{
		"new tasks":           {entries("c a b", "b a", "a", "d"), nil, "a1 d1 b2 c3"},
		"merged is skipped":   {entries("b a", "a"), []types.Task{existing("a", types.TaskMerged)}, "a0 b1"},
		"after an open task":  {entries("b a"), []types.Task{existing("a", types.TaskWorking)}, "b2"},
		"open keeps its own":  {entries("a", "b"), []types.Task{existing("a", types.TaskWaiting, "b")}, "b1 a2"},
		"failed is replanned": {entries("a", "b"), []types.Task{existing("a", types.TaskFailed, "b")}, "a1 b1"},
	} {
		var got []string
		for _, row := range orderOf(Tasks(test.file), test.known) {
			got = append(got, fmt.Sprint(row.ID, row.Step))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}

func TestResultOf(t *testing.T) {
	person := &types.WaitsFor{Text: "it asks", Advice: "answer it", Person: true}
	var (
		merged   = types.Task{Status: types.TaskMerged}
		failed   = types.Task{Status: types.TaskFailed}
		working  = types.Task{Status: types.TaskWorking}
		blocked  = types.Task{Status: types.TaskWorking, WaitsFor: person}
		manual   = types.Task{Status: types.TaskPassed, WaitsFor: person}
		merging  = types.Task{Status: types.TaskPassed, Merging: true}
		stranded = types.Task{Status: types.TaskWaiting, Stranded: true}
	)
	for name, test := range map[string]struct {
		tasks                          []types.Task
		want                           Outcome
		needs                          string
		isFinalAlone, isFinalIfWatched bool
	}{
		"manual merge counts as done": {[]types.Task{manual, merged}, Done, "", true, true},
		"in the merge queue":          {[]types.Task{merging, merged}, Running, "", false, false},
		"a task is not listed yet":    {[]types.Task{merged}, Running, "", false, false},
		"others go on meanwhile":      {[]types.Task{blocked, working}, Running, "it asks; answer it", false, false},
		"a person outranks a failure": {[]types.Task{blocked, failed}, NeedsPerson, "it asks; answer it", true, false},
		"stranded":                    {[]types.Task{stranded, merged}, Failed, "", true, true},
	} {
		for i := range test.tasks {
			test.tasks[i].ID = fmt.Sprint(i)
		}
		outsidePlan := types.Task{ID: "other", Status: types.TaskFailed}
		got := ResultOf(Tasks(entries("0", "1")), append(test.tasks, outsidePlan))
		if got.Outcome != test.want || got.Needs["0"] != test.needs || len(got.Tasks) != len(test.tasks) {
			t.Errorf("%s: got %+v", name, got)
		}
		if got.IsFinal(false) != test.isFinalAlone || got.IsFinal(true) != test.isFinalIfWatched {
			t.Errorf("%s: final is %t alone and %t if watched", name, got.IsFinal(false), got.IsFinal(true))
		}
	}
}

func TestMarkReverted(t *testing.T) {
	known := []types.Task{existing("a", types.TaskMerged), existing("b", types.TaskMerged), existing("c", types.TaskReverted)}
	got := MarkReverted(Tasks(entries("a b c")), known, []task.WorkLocation{
		{ID: "a", Base: "main", IsMissing: true}, {ID: "b", Base: "next", IsMissing: true}, {ID: "c", Base: "main"},
	})
	if want := []Reverted{{"a", "main", true}, {"b", "next", false}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for i, want := range []types.TaskStatus{types.TaskReverted, types.TaskReverted, types.TaskMerged} {
		if known[i].Status != want {
			t.Errorf("%s is %s, want %s", known[i].ID, known[i].Status, want)
		}
	}
}

func TestTheOutcomeAtADeadline(t *testing.T) {
	late := &types.WaitsFor{Cause: types.WaitDeadline, Person: true}
	of := &types.Run{Root: "a"}
	var (
		merged = types.Task{ID: "a", Status: types.TaskMerged}
		held   = types.Task{ID: "a", Status: types.TaskWaiting, WaitsFor: late}
	)
	for name, test := range map[string]struct {
		tasks []types.Task
		want  Outcome
	}{
		"held":                  {[]types.Task{held}, Deadline},
		"an added task moves":   {[]types.Task{held, {ID: "x", Status: types.TaskWorking, Run: of}}, Running},
		"an added task is held": {[]types.Task{merged, {ID: "x", Status: types.TaskWaiting, WaitsFor: late, Run: of}}, Deadline},
		"an added task failed":  {[]types.Task{merged, {ID: "x", Status: types.TaskFailed, Run: of}}, Done},
		"another run's task":    {[]types.Task{merged, {ID: "x", Status: types.TaskWorking, Run: &types.Run{Root: "b"}}}, Done},
	} {
		got := ResultOf(Tasks(entries("a")), test.tasks)
		if got.Outcome != test.want || len(got.Needs) > 0 || got.IsFinal(true) != (test.want != Running) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestARunDoesNotOutlastItsDeadlineForARedBase(t *testing.T) {
	red := types.Task{ID: "a", Status: types.TaskWaiting, WaitsFor: &types.WaitsFor{Cause: types.WaitRedBase}}
	for status, want := range map[types.TaskStatus]Outcome{types.TaskMerged: Deadline, types.TaskChecking: Running} {
		result := ResultOf(Tasks(entries("a", "b")), []types.Task{red, existing("b", status)})
		if result.Outcome != Running || result.PastDeadline().Outcome != want {
			t.Errorf("beside a task that is %s: got %s, and then %s", status, result.Outcome, result.PastDeadline().Outcome)
		}
	}
}

func TestAgainRedoesOnlyAPlanThatHasFinished(t *testing.T) {
	unseen := existing("b", types.TaskMerged, "a")
	unseen.Run = &types.Run{Pass: 1, IsUnseen: true}
	for name, test := range map[string]struct {
		second types.Task
		want   string
	}{
		"merged":          {existing("b", types.TaskMerged), "a1 true b2 true"},
		"failed":          {existing("b", types.TaskFailed), "a1 true b2 true"},
		"under way":       {existing("b", types.TaskWorking, "a"), "a0 false b1 false"},
		"command crashed": {unseen, "a0 false b0 false"},
	} {
		planned := Tasks(entries("a", "b a"))
		known := []types.Task{existing("a", types.TaskMerged), test.second}
		again := AgainFor(planned, known)
		var got []string
		for _, row := range again.Order(planned, known) {
			got = append(got, fmt.Sprint(row.ID, row.Step, row.IsAgain))
		}
		if strings.Join(got, " ") != test.want || again.IsNewPass == (again.Note != "") {
			t.Errorf("%s: got %v and %+v, want %s", name, got, again, test.want)
		}
	}
}

func TestThePartsOfASplitTaskDecideItsOutcome(t *testing.T) {
	asking := &types.WaitsFor{Cause: types.WaitQuestion, Text: "which?", Person: true}
	whole := types.Task{ID: "a", Status: types.TaskWaiting, AwaitsParts: true, Parts: []string{"x"}}
	for want, part := range map[Outcome]types.Task{
		Running:     {Status: types.TaskWorking},
		NeedsPerson: {Status: types.TaskNeedsInput, WaitsFor: asking},
		Failed:      {Status: types.TaskFailed},
		Done:        {Status: types.TaskPassed}, // as under merge: manual
	} {
		part.ID = "x"
		part.Parent = "a"
		got := ResultOf(Tasks(entries("a")), []types.Task{whole, part})
		if got.Outcome != want || len(got.Added) != 1 || (got.Needs["x"] != "") != (want == NeedsPerson) {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
}
