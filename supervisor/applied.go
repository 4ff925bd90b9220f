package supervisor

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Applied returns what a team runs with, or ran with when it crashed. It is nil for a team that is down.
func Applied(p project.Project) (*config.Applied, error) {
	return config.Resume(p.State(config.AppliedFile), string(p), pluginloader.Adapters())
}

// HasApplied reports that a folder is a team's, whatever has become of its team file.
func HasApplied(p project.Project) bool {
	applied, err := Applied(p)
	return applied != nil || err != nil && exists(p.State(config.AppliedFile))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// resumeOrApply goes on with what an earlier supervisor had applied. Only a team that was
// stopped takes the saved file, since a task may have changed that.
func (s *supervisor) resumeOrApply(p project.Project, path string) error {
	applied, err := Applied(p)
	if err != nil {
		return err
	}
	s.isResumed = applied != nil
	if !s.isResumed && exists(p.State(config.AppliedFile)) { // SIGTERM has ended it
		if err := removeRunState(p); err != nil {
			return err
		}
	}
	if !s.isResumed {
		applied, err = config.Apply(path, pluginloader.Adapters())
	}
	if err != nil {
		return err
	}
	s.applied, s.config = applied, applied.Config
	return nil
}

// catchUpWithSaves catches up with the saves that no supervisor saw. It runs outside the loop.
func (s *supervisor) catchUpWithSaves() {
	s.handleSave()
	_, _ = s.submit(func() error { // the team may have stopped since
		if differences := slices.Concat(s.pending, s.problems); len(differences) > 0 {
			log.Printf("going on with the team file as it was applied, until `crux reload`: %s", strings.Join(differences, "; "))
		}
		for _, name := range s.applied.Unset() {
			s.notify(types.CauseOther, "", name+" holds a secret, so it was not stored; set it again, and run `crux up` and `crux reload`")
		}
		return nil
	})
}

// saveCurrentApplied stores what is applied, from outside the loop.
func (s *supervisor) saveCurrentApplied() {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	if applied, err := read(s.changesCtx, s, func() (*config.Applied, bool) { return s.applied, true }); err == nil {
		s.saveApplied(applied)
	}
}

// saveApplied is for what runs even if it cannot be stored. The next `crux up` tries again.
func (s *supervisor) saveApplied(applied *config.Applied) {
	if err := applied.Save(s.host.Project.State(config.AppliedFile)); err != nil {
		s.post(step{stage: func() { s.notify(types.CauseOther, "", err.Error()) }})
	}
}

// removeRunState removes what outlasts a crash, but not `crux down`.
func removeRunState(p project.Project) (err error) {
	for _, name := range []string{rosterFile, config.AppliedFile, config.NodeAppliedFile} {
		err = errors.Join(err, os.RemoveAll(p.State(name)))
	}
	return err
}

// checkFirstStart refuses a team that has never run and that git cannot serve, before
// anything is made for it.
func checkFirstStart(ctx context.Context, p project.Project, options Options) error {
	if exists(p.State()) {
		return nil
	}
	cfg, err := config.Load(options.Config, pluginloader.Adapters())
	if err != nil || !hasWorktrees(cfg.Agents) {
		return err
	}
	repo, err := worktree.Open(ctx, p)
	if err != nil {
		return err
	}
	_, err = repo.Base(ctx, cfg.Work.Base)
	return err
}
