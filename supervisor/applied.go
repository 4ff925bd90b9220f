package supervisor

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Applied returns the config that a team runs with, or ran with when it crashed. It is nil for a team that is down.
func Applied(p project.Project) (*config.Applied, error) {
	return config.RestoreApplied(p.State(config.AppliedFile), string(p), pluginloader.Adapters())
}

// HasApplied reports that a team is running in a folder, or has crashed there, even if its team file is gone.
func HasApplied(p project.Project) bool {
	applied, err := Applied(p)
	if err != nil {
		return fileutil.Exists(p.State(config.AppliedFile))
	}
	return applied != nil
}

// resumeOrApply sets the config. After a crash, that is the one that was applied before, since
// a task may have changed the team file meanwhile. A team that was stopped reads the file.
func (s *supervisor) resumeOrApply(p project.Project, path string) error {
	applied, err := Applied(p)
	if err != nil {
		return err
	}
	s.isResumed = applied != nil
	if !s.isResumed && s.monitor.Restart != nil {
		return errors.New("the applied team file was not stored, so only `crux up` may start the team again")
	}
	if !s.isResumed {
		if fileutil.Exists(p.State(config.AppliedFile)) { // left by a team that SIGTERM has stopped
			if err := removeRunState(p); err != nil {
				return err
			}
		}
		if applied, err = config.LoadApplied(path, pluginloader.Adapters()); err != nil {
			return err
		}
	}
	s.applied = applied
	s.config = applied.Config
	return nil
}

// catchUpWithSaves handles what was saved while no supervisor ran. It runs outside the loop.
func (s *supervisor) catchUpWithSaves() {
	s.handleSave()
	_ = s.inLoop(func() error { // the team may have stopped since
		if differences := slices.Concat(s.pending, s.problems); len(differences) > 0 {
			log.Printf("keeping the team file that was last applied, until `crux reload`: %s", strings.Join(differences, "; "))
		}
		for _, name := range s.applied.MissingSecrets() {
			s.notify(types.CauseOther, "", name+" holds a secret, so it was not stored; set it again, and run `crux up` and `crux reload`")
		}
		return nil
	})
}

// saveCurrentApplied stores the applied config. It runs outside the loop.
func (s *supervisor) saveCurrentApplied() {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	applied, err := read(s.changesCtx, s, func() (*config.Applied, bool) { return s.applied, true })
	if err == nil {
		s.saveApplied(applied)
	}
}

// saveApplied stores a config that stays in use even if that fails. A failure
// only causes a notice, and the next `crux up` tries again.
func (s *supervisor) saveApplied(applied *config.Applied) {
	if err := applied.Save(s.host.Project.State(config.AppliedFile)); err != nil {
		s.post(step{stage: func() { s.notify(types.CauseOther, "", err.Error()) }})
	}
}

// removeRunState removes the files that survive a crash, but not `crux down`.
func removeRunState(p project.Project) (err error) {
	for _, name := range []string{rosterFile, config.AppliedFile, config.NodeAppliedFile} {
		err = errors.Join(err, os.RemoveAll(p.State(name)))
	}
	return err
}

// checkFirstStart checks the team file and the repository of a team that has never run,
// so that a mistake in them is reported before any state is created.
func checkFirstStart(ctx context.Context, p project.Project, options Options) error {
	if hasState(p) {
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

// hasState reports that a project's state folder exists. A broken link does not count.
func hasState(p project.Project) bool {
	_, err := os.Stat(p.State())
	return err == nil
}
