package supervisor

import (
	"os"
	"slices"
	"strings"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/router"
	"crux/pkg/types"
)

// configSaved applies what may apply without asking. Agents can edit the file,
// so whatever could run a program or loosen a limit waits for the user.
func (s *supervisor) configSaved() {
	if s.stopping {
		return
	}
	// An empty file is a valid team of nobody, but more likely a save in progress.
	info, err := os.Stat(s.config.Path)
	if _, err := s.reload(s.watch && (err != nil || info.Size() > 0)); err != nil && s.problems == nil {
		s.notify(types.CauseOther, "", err.Error())
	}
}

// reload reads the saved file, applies all of it or only the live part, and
// returns the changes that are not live. A broken file changes nothing.
func (s *supervisor) reload(all bool) (changes []string, err error) {
	s.version++
	path, err := config.Find(string(s.host.Project))
	if err != nil || config.Root(path) != string(s.host.Project) {
		path = s.config.Path // never that of a project further up
	}
	saved, err := config.Apply(path, pluginloader.Adapters())
	if err != nil {
		s.problems = strings.Split(err.Error(), "\n")
		return nil, router.Invalidf("%v", err)
	}
	next, changes := s.applied.WithLive(saved)
	s.problems, s.pending = nil, changes
	if all {
		if err := s.accept(saved); err != nil {
			return nil, err
		}
		next, s.pending = saved, nil
	}
	s.applied, s.config = next, next.Config
	return changes, s.reconcile()
}

// accept settles the base of a file that is about to apply, and stores both. If it
// fails, the team goes on as it was.
func (s *supervisor) accept(saved *config.Applied) error {
	if saved.Work.Base == "" && s.config.Work.Base == "" {
		saved.Base = s.applied.Base // not whatever is checked out by now
	}
	if err := s.tasks.prepare(saved, s.roster.members(saved.Config)); err != nil {
		return err
	}
	return saved.Save(s.host.Project.State(config.AppliedFile))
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
