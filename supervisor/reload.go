package supervisor

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/pkg/types"
)

// handleSaves takes each save of the team file.
func (s *supervisor) handleSaves(saves <-chan struct{}) {
	for range saves {
		s.handleSave()
	}
}

// handleSave applies what may apply without asking. Agents can edit the file,
// so whatever could run a program or loosen a limit waits for the user.
func (s *supervisor) handleSave() {
	_, _ = s.reload(context.Background(), false) // status has the problem
}

// reload reads the saved file, applies all of it or only the live part, and returns the
// changes that are not live. If it fails, it has changed nothing. It runs outside the loop.
func (s *supervisor) reload(ctx context.Context, isExplicit bool) (changes []string, err error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	all := isExplicit
	err = s.changeLocked(ctx, func(next *teamChange) error {
		saved, err := s.readSaved(next.applied.Path)
		if err != nil {
			return err
		}
		// An empty file is a valid team of nobody, but more likely a save in progress.
		all = isExplicit || s.appliesEverySave && saved.Sources[0].Text != ""
		if saved.Work.Base == "" && next.applied.Work.Base == "" {
			saved.Base = next.applied.Base // not whatever is checked out by now
		}
		next.applied, changes = next.applied.WithLive(saved)
		if all {
			next.applied = saved
		}
		return nil
	})
	if errors.Is(err, api.ErrNoSupervisor) || err != nil && ctx.Err() != nil {
		return nil, err
	}
	_, _ = s.submit(func() error { // the team may have stopped since
		s.version++
		s.pending = changes
		s.problems = nil
		if err != nil {
			s.problems = strings.Split(err.Error(), "\n")
		} else if all {
			s.pending = nil
		}
		// With changes to tell of, the file itself is sound, and its author may think that it has applied.
		if err != nil && changes != nil && !isExplicit {
			s.notify(types.CauseOther, "", "the saved team file was not applied: "+err.Error())
		}
		return nil
	})
	return changes, err
}

// readSaved reads the team file, which was last at path.
func (s *supervisor) readSaved(path string) (*config.Applied, error) {
	root := string(s.host.Project)
	if found, err := config.Find(root); err == nil && config.Root(found) == root { // never that of a project further up
		path = found
	}
	saved, err := config.Apply(path, pluginloader.Adapters())
	if err != nil {
		return nil, types.Invalidf("%v", err)
	}
	return saved, nil
}

// setEnvironment makes environ this process's own, since new agents inherit it
// and the config reads it. What marks an agent of another team is left out.
func setEnvironment(environ []string) {
	foreign := []string{proc.MarkVariable, project.RootVariable, project.AgentVariable, project.TokenVariable}
	wanted := map[string]bool{}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); !slices.Contains(foreign, name) {
			wanted[name] = os.Setenv(name, value) == nil
		}
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !wanted[name] {
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
}
