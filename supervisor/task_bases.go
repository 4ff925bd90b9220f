package supervisor

import (
	"context"
	"slices"

	"crux/internal/config"
	"crux/internal/task"
	"crux/pkg/types"
)

// adoptBases checks the bases that planned tasks name, and prepares the guard for those that are new to it.
// It runs outside the loop.
func (s *supervisor) adoptBases(ctx context.Context, planned []types.PlannedTask) error {
	planned = slices.DeleteFunc(slices.Clone(planned), func(p types.PlannedTask) bool { return p.Base == "" })
	if len(planned) == 0 {
		return nil
	}
	var work config.Work
	var guarded []string
	isMerged := map[string]bool{}
	err := s.inLoop(func() error {
		work = s.tasks.board.Work
		guarded = s.tasks.board.Bases()
		for t := range s.tasks.board.All() {
			isMerged[t.ID] = t.Status == types.TaskMerged
		}
		return nil
	})
	if err != nil {
		return err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return err
	}
	if err := task.CheckBases(ctx, repo, work, planned, func(id string) bool { return isMerged[id] }); err != nil {
		return err
	}
	for _, p := range planned {
		if slices.Contains(guarded, p.Base) || isMerged[p.ID] {
			continue
		}
		guarded = append(guarded, p.Base)
		if err := repo.AdoptBase(p.Base); err != nil {
			return err
		}
	}
	return nil
}

// threadOfTurn returns the thread of the message that an agent has in hand, or "". It runs in the loop.
func (s *supervisor) threadOfTurn(agent string) string {
	if job := s.router.Backlog(agent).Job; job != nil {
		return job.Message.Thread
	}
	return ""
}
