package task

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crux/internal/config"
	"crux/internal/glob"
	"crux/internal/store"
	"crux/pkg/types"
)

// optionsIn reads title=, priority=, base=, check=, files= and after=.
func optionsIn(a args) (edit types.TaskEdit) {
	for key, value := range a.options {
		switch key {
		case "title":
			edit.Title = &value
		case "base":
			edit.Base = &value
		case "check":
			edit.Check = &value
		case "priority":
			priority, _ := strconv.Atoi(value)
			edit.Priority = &priority
		case "files":
			edit.Files = new(slices.DeleteFunc(glob.Split(value), types.IsBlank))
		case "after":
			edit.After = new(glob.Split(value))
		}
	}
	return edit
}

func init() {
	addWithOptions := func(s *session, a args, plan types.Plan) {
		for _, id := range a.words {
			t := optionsIn(a).Apply(planned(id))
			t.To = cmp.Or(a.options["to"], t.To)
			plan.Tasks = append(plan.Tasks, t)
		}
		_, err := s.Add(cmp.Or(a.options["by"], types.User), plan)
		s.printRefusal(err)
	}
	maps.Copy(transcriptSteps, map[string]func(*session, args){
		// give ID... [to=ADDRESS] [by=AGENT] [OPTION=VALUE...] is `crux task add`, and replan is `crux run`.
		"give":   func(s *session, a args) { addWithOptions(s, a, types.Plan{}) },
		"replan": func(s *session, a args) { addWithOptions(s, a, types.Plan{Run: &types.RunOptions{}}) },
		// set ID OPTION=VALUE... is `crux task edit`.
		"set": func(s *session, a args) { s.printRefusal(s.Edit(s.byID[a.word(0)], types.User, optionsIn(a))) },
		// options ID prints them, with the risks.
		"options": func(s *session, a args) {
			t := s.byID[a.word(0)]
			s.printf("%q %d %s %q %v risks=%v %v", t.Title, t.Priority, t.Base, t.Check, t.Files, t.Risks, t.OutOfScope)
		},
		// strays ID FILE... passes its gates, having changed files that it does not name.
		"strays": func(s *session, a args) {
			check := *passedCheck.check
			check.outOfScope = a.words[1:]
			s.endJob(a.word(0), stepRunningGates, Result{check: &check})
		},
		// whole ID [fails] ends the check of a split task.
		"whole": func(s *session, a args) {
			var r Result
			if a.word(1) == "fails" {
				r.gates = failedCheck.check.GateResult
			}
			s.endJob(a.word(0), stepAwaitingParts, r)
		},
		// vouch ID is `crux task merge`.
		"vouch": func(s *session, a args) { s.printRefusal(s.Merge(s.byID[a.word(0)])) },
		// base_is_red ID ends its check with a failure that the base has too.
		"base_is_red": func(s *session, a args) {
			check := *failedCheck.check
			check.redBase = &redBase{source: "source"}
			s.endJob(a.word(0), stepRunningGates, Result{check: &check})
		},
	})
}

func TestTitlesAndCommitSubjects(t *testing.T) {
	for _, c := range []struct{ text, title, wantTitle, wantMessage string }{
		{"\n  Fix the login \r\nIt hangs.", "", "Fix the login", "Fix the login \n\nIt hangs."},
		{"## Fix it", "", "Fix it", "## Fix it"},
		{"#12 hangs", "", "#12 hangs", "#12 hangs"},
		{"It hangs.", " Fix\tthe\nlogin", "Fix the login", "Fix the login\n\nIt hangs."},
	} {
		task := newHarness(t, config.Work{}, types.PlannedTask{ID: "t", To: "dev", Text: c.text, Title: c.title}).byID["t"]
		if message := commitMessage(*task, ""); task.Title != c.wantTitle || message != c.wantMessage {
			t.Errorf("%q has the title %q and the message %q", c.text, task.Title, message)
		}
		if message := commitMessage(*task, "Its own"); message != "Its own" {
			t.Errorf("the agent's message became %q", message)
		}
	}
	released := &store.Task{Task: types.Task{Text: "Stored before\nthere were titles"}}
	upgrade(released)
	if released.Title != "Stored before" {
		t.Errorf("a released task has the title %q", released.Title)
	}
}

func TestAnAgentGivesOnlyChecksThatItCouldRun(t *testing.T) {
	standard := types.AgentConfig{Permission: types.PermissionStandard, Allow: []string{"go test"}}
	for _, c := range []struct {
		author      types.AgentConfig
		check, want string
	}{
		{standard, "go test ./x -run 'A|B' | tail -5", "runs"},
		{standard, "make test", "runs"},
		{standard, "make test install", "refused"},
		{standard, "go test ./x; touch y", "refused"},
		{standard, "go test $(touch y)", "refused"},
		{standard, "cd .. && go test", "refused"},
		{types.AgentConfig{Permission: types.PermissionReadonly, Allow: standard.Allow}, "go test", "refused"},
		{types.AgentConfig{Permission: types.PermissionReadonly, Sandbox: true}, "touch y", "confined"},
		{types.AgentConfig{Permission: types.PermissionAutonomous, Sandbox: true}, "touch y", "confined"},
		{types.AgentConfig{Permission: types.PermissionElevated}, "touch y", "runs"},
		{types.AgentConfig{Permission: types.PermissionAutonomous, Node: "far"}, "touch y", "refused"},
	} {
		for _, how := range []string{"add", "edit", "add again"} {
			h := newHarness(t, config.Work{Gates: []config.Gate{{Run: "make test"}}})
			c.author.Name = "lead"
			h.members = append(h.members, Member{AgentConfig: c.author})
			task := planned("t")
			if how != "add" {
				_, _ = h.Add("lead", types.Plan{Tasks: []types.PlannedTask{task}})
				_ = h.Cancel(h.byID["t"], "lead")
			}
			task.Check = c.check
			var err error
			if how == "edit" {
				err = h.Edit(h.byID["t"], "lead", types.TaskEdit{Check: &c.check})
			} else {
				_, err = h.Add("lead", types.Plan{Tasks: []types.PlannedTask{task}})
			}
			got := "runs"
			if err != nil {
				got = "refused"
			} else if h.byID["t"].Progress.Options.IsCheckConfined {
				got = "confined"
			}
			if got != c.want {
				t.Errorf("%s: %q by %+v is %s (%v), want %s", how, c.check, c.author, got, err, c.want)
			}
		}
	}
}

// BenchmarkLongPlanWithOptions times one Advance of 5,000 queued tasks, and the first, in which they find their waits.
func BenchmarkLongPlanWithOptions(b *testing.B) {
	shapes := map[string]func(i int) string{
		"no-files":        func(int) string { return "" },
		"same-files":      func(int) string { return "src/**" },
		"own-files":       func(i int) string { return fmt.Sprintf("src/m%d/*.go", i) },
		"behind-wide-one": func(i int) string { return []string{"src/**", fmt.Sprintf("src/m%d/*.go", i)}[min(i, 1)] },
	}
	for name, filesOf := range shapes {
		h := &harness{}
		for _, agent := range []string{"a", "b"} {
			h.members = append(h.members, Member{AgentConfig: types.AgentConfig{Name: agent, Role: "dev", Worktree: true}, IsIdle: true})
		}
		var plan types.Plan
		for i := range 5000 {
			task := planned(fmt.Sprint("t", i))
			task.Priority = -(i % 7)
			task.Files = strings.Fields(filesOf(i))
			plan.Tasks = append(plan.Tasks, task)
		}
		var board *Board
		b.Run(name+"/first", func(b *testing.B) {
			for b.Loop() {
				board = NewBoard(nil, unsaved{h}, h.clock.UTC)
				if _, err := board.Add(types.User, plan); err != nil {
					b.Fatal(err)
				}
				board.Advance()
			}
		})
		b.Run(name+"/later", func(b *testing.B) {
			for b.Loop() {
				board.Advance()
			}
		})
	}
}

// unsaved is a Team that stores nothing.
type unsaved struct{ Team }

func (unsaved) Save(*store.Task) {}
