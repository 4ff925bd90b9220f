package supervisor

import (
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/task"
	"crux/pkg/types"
)

func TestATaskInheritsItsAgentsWaitAndLosesItAgain(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		s := tm.s
		tm.emit("a", busy) // so the task stays queued, and needs no git
		tm.must(s.commit(func() error {
			s.agents[0].spec.Agent.Worktree = true
			_, err := s.tasks.board.Add(types.User, types.Plan{Tasks: []types.PlannedTask{{To: "a", Text: "fix it"}}})
			return err
		}))
		// changed returns what a client gets that has seen all earlier versions.
		var version string
		changed := func() []types.Task {
			list, err := read(tm.Context(), s, func() (api.TaskList, bool) { return s.tasks.list(version), true })
			tm.must(err)
			if isNew := list.Version != version; isNew != (len(list.Tasks) > 0) {
				tm.Errorf("the version went from %s to %s, with %d tasks", version, list.Version, len(list.Tasks))
			}
			version = list.Version
			return list.Tasks
		}
		changed()

		tm.emit("a", blocked)
		if got := changed(); len(got) != 1 || !got[0].WaitsFor.NeedsPerson() || got[0].WaitsFor.Command != "crux approve r1" {
			tm.Errorf("behind a dialog, the client got %+v", got)
		}
		tm.emit("a", blocked)
		if got := changed(); len(got) != 0 {
			tm.Errorf("with nothing new, the client got %+v", got)
		}
		next := blocked
		next.Request.ID = "r2"
		tm.emit("a", next)
		if got := changed(); len(got) != 1 || got[0].WaitsFor.Command != "crux approve r2" {
			tm.Errorf("behind the next dialog, the client got %+v", got)
		}
		tm.emit("a", busy)
		if got := changed(); len(got) != 1 || got[0].WaitsFor.NeedsPerson() {
			tm.Errorf("after the dialog, the client got %+v", got)
		}
	})
}

func TestAChangeOfTheTeamAloneUpdatesAnInheritedWait(t *testing.T) {
	withTeam(t, oneAgent, func(tm *testTeam) {
		s := tm.s
		tm.must(s.inLoop(func() error {
			// The agent's task waits for a person, so the next one does too, as long as the agent is the only worker.
			stuck := &store.Task{Task: types.Task{ID: "stuck", Status: types.TaskWorking, Agent: "a", NeedsPerson: true}}
			stuck.WaitsFor = &types.WaitsFor{Cause: types.WaitBase, Person: true}
			next := &store.Task{Task: types.Task{ID: "next", Status: types.TaskWaiting, To: "a"}}
			next.Progress.Step = "queued"
			tasks := &tasks{s: s, changedAt: map[string]int64{}}
			tasks.board = task.NewBoard([]*store.Task{stuck, next}, tasks, time.Now)
			tasks.markChanged("next")
			for _, isWorker := range []bool{false, true, false} {
				s.agents[0].spec.Agent.Worktree = isWorker
				tasks.updateBlocked()
				if got := tasks.public(next).WaitsFor; got.NeedsPerson() != isWorker {
					tm.Errorf("with worktree: %t, the next task waits for %+v", isWorker, got)
				}
			}
			return nil
		}))
	})
}
