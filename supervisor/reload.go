package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/pluginloader"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/pkg/types"
)

// handleSaves calls handleSave each time that the team file is saved.
func (s *supervisor) handleSaves(saves <-chan struct{}) {
	for range saves {
		s.handleSave()
	}
}

// handleSave applies the saved changes that need no confirmation. Agents can edit the file,
// so a change that could run a program or loosen a limit waits for `crux reload`.
func (s *supervisor) handleSave() {
	_, _ = s.reload(context.Background(), false) // `crux status` shows the error
}

// reload reads the team file. It applies all of it for `crux reload` or --watch, and otherwise only
// the live changes, which need no confirmation. It returns the changes that are not live. If it
// fails, it has changed nothing. It runs outside the loop.
func (s *supervisor) reload(ctx context.Context, isExplicit bool) (changes []string, err error) {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	appliesAll := isExplicit
	err = s.changeLocked(ctx, func(next *teamChange) error {
		saved, err := s.readSaved(next.applied.Path)
		if err != nil {
			return err
		}
		// An empty file is a valid team with no agents, but more likely a save in progress.
		// A merged task can change the file too, so even --watch widens no sandbox.
		isSafe := saved.Sources[0].Text != "" && !config.WidensSandbox(next.applied.Config, saved.Config)
		appliesAll = isExplicit || s.appliesEverySave && isSafe
		if saved.Work.Base == "" && next.applied.Work.Base == "" {
			saved.Base = next.applied.Base // keep the base, even if another branch is checked out by now
		}
		next.applied, changes = next.applied.WithLiveChanges(saved)
		if appliesAll {
			next.applied = saved
		}
		return nil
	})
	if errors.Is(err, api.ErrNoSupervisor) || err != nil && ctx.Err() != nil {
		return nil, err
	}
	_ = s.inLoop(func() error { // the team may have stopped since
		s.version++
		s.pending = changes
		s.problems = nil
		if err != nil {
			s.problems = strings.Split(err.Error(), "\n")
		} else if appliesAll {
			s.pending = nil
		}
		// If changes were found, the file itself is valid, and its author may believe that it was applied.
		if err != nil && changes != nil && !isExplicit {
			s.notify(types.CauseOther, "", "the saved team file was not applied: "+err.Error())
		}
		return nil
	})
	return changes, err
}

// readSaved reads the team file. path is where it was last, though it may have been renamed.
func (s *supervisor) readSaved(path string) (*config.Applied, error) {
	root := string(s.host.Project)
	found, err := config.Find(root)
	if err == nil && config.Root(found) == root { // never the file of a project further up
		path = found
	}
	saved, err := config.LoadApplied(path, pluginloader.Adapters())
	if err != nil {
		return nil, types.Invalidf("%v", err)
	}
	return saved, nil
}

// setEnvironment replaces this process's environment, which new agents inherit and the
// config reads. It leaves out the variables that identify an agent of another team.
func setEnvironment(entries []string) {
	foreign := []string{proc.MarkVariable, project.RootVariable, project.AgentVariable, project.TokenVariable, project.PortVariable}
	environ.Set(slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(foreign, name)
	}))
}
