package task

import (
	"cmp"
	"maps"
	"strings"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func init() {
	ids := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
	by := func(a args) string { return cmp.Or(a.options["by"], types.User) }
	maps.Copy(transcriptSteps, map[string]func(*session, args){
		// splits AGENT ID... [after=ID,...] adds tasks during the agent's turn. The id - stands for none.
		"splits": func(s *session, a args) {
			plan := types.Plan{Thread: s.member(a.word(0)).Message.Thread}
			for _, id := range a.words[1:] {
				t := planned(id, ids(a.options["after"])...)
				t.ID = strings.TrimPrefix(id, "-")
				plan.Tasks = append(plan.Tasks, t)
			}
			_, err := s.Add(a.word(0), plan)
			s.printRefusal(err)
		},
		// tools gives every agent the tools of crux.
		"tools": func(s *session, _ args) { s.hasTools = true },
		// drops AGENT ID cancels a task.
		"drops": func(s *session, a args) { s.printRefusal(s.Cancel(s.byID[a.word(1)], a.word(0))) },
		// unchanged ID ends its check with nothing to merge.
		"unchanged": func(s *session, a args) {
			s.endJob(a.word(0), stepRunningGates, Result{check: &checkResult{CheckResult: worktree.CheckResult{IsEmpty: true}}})
		},
		// merges ID takes a task from its check into the base.
		"merges": func(s *session, a args) {
			s.endJob(a.word(0), stepRunningGates, passedCheck)
			for _, step := range []string{stepTryingMerge, stepSigning, stepLanding} {
				s.Advance()
				s.endJob(a.word(0), step, Result{candidate: worktree.Candidate{Commit: "commit-" + a.word(0)}})
			}
		},
		// reverted ID says that its commit is no longer in the base.
		"reverted": func(s *session, a args) {
			s.ApplyLocations([]WorkLocation{{ID: a.word(0), Commit: s.byID[a.word(0)].Commit, Base: "main", IsMissing: true}})
		},
		// located ID says that its commit is in the base.
		"located": func(s *session, a args) {
			s.ApplyLocations([]WorkLocation{{ID: a.word(0), Commit: s.byID[a.word(0)].Commit, Base: "main"}})
		},
		// stranded prints the tasks that are.
		"stranded": func(s *session, _ args) {
			var found []string
			for t := range s.All() {
				if t.Stranded {
					found = append(found, t.ID)
				}
			}
			s.printf("%v", found)
		},
		// close ID [by=AGENT]
		"close": func(s *session, a args) { s.printRefusal(s.Close(s.byID[a.word(0)], by(a))) },
		// edit ID [TEXT] [after=ID,...] [by=AGENT]
		"edit": func(s *session, a args) {
			var edit types.TaskEdit
			if len(a.words) > 1 {
				edit.Text = &a.words[1]
			}
			if after, isSet := a.options["after"]; isSet {
				edit.After = new(ids(after))
			}
			s.printRefusal(s.Edit(s.byID[a.word(0)], by(a), edit))
		},
	})
}
