package task

import (
	"cmp"
	"slices"
	"strings"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func (h *harness) IsQueued(id string) bool {
	return slices.ContainsFunc(h.messages, func(m *types.Message) bool { return m.ID == id && m.Status == types.StatusQueued })
}

func init() {
	// run ID[:AFTER]... [until=DURATION] [deny_after=DURATION] [again=yes] is `crux run`.
	transcriptSteps["run"] = func(s *session, a args) {
		options := types.RunOptions{File: "plan.yaml", DenyAfter: s.duration(cmp.Or(a.options["deny_after"], "0"))}
		if until := a.options["until"]; until != "" {
			options.Until = s.clock.Add(s.duration(until))
		}
		plan := types.Plan{Run: &options, IsAgain: a.options["again"] != ""}
		for _, word := range a.words {
			ids := strings.Split(word, ":")
			plan.Tasks = append(plan.Tasks, planned(ids[0], ids[1:]...))
		}
		_, err := s.Add(types.User, plan)
		s.printRefusal(err)
	}
	// seen ID... says that `crux run` has shown their outcome.
	transcriptSteps["seen"] = func(s *session, a args) { s.MarkRunSeen(a.words) }
	// delegates AGENT ID has the agent add a task during its turn.
	transcriptSteps["delegates"] = func(s *session, a args) {
		plan := types.Plan{Tasks: []types.PlannedTask{planned(a.word(1))}, Thread: s.member(a.word(0)).Message.Thread}
		_, err := s.Add(a.word(0), plan)
		s.printRefusal(err)
	}
	// goes_in ID ends each of the jobs that merge the task.
	transcriptSteps["goes_in"] = func(s *session, a args) {
		t := s.byID[a.word(0)]
		for t.Merging {
			s.advanceMergeQueue()
			s.endJob(t.ID, t.Progress.Step, Result{candidate: worktree.Candidate{Commit: "c-" + t.ID}})
		}
	}
}
