package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"crux/internal/cluster/hub"
	"crux/internal/config"
	"crux/internal/project"
)

// stopNodes is `crux down` for the nodes of a team that has no supervisor. It reports whether any
// node may have had agents. This process briefly acts as a supervisor that launches nothing,
// so that the results of those agents are stored.
func stopNodes(p project.Project, lock *project.Lock, version string) (found bool, err error) {
	running, err := hub.LoadRunning(p)
	if err != nil || len(running) == 0 {
		return false, err
	}
	file, err := os.OpenFile(p.LogFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return true, err
	}
	defer file.Close()
	defer log.SetOutput(log.Writer())
	log.SetOutput(file)

	s := newSupervisor(lock)
	defer s.close()
	if err = s.startStopping(p, version); err == nil {
		err = s.loop(context.Background())
	}
	close(s.stopped)
	s.closeHub()
	s.host.Close()
	s.awake.Set(false)
	if err != nil {
		return true, fmt.Errorf("the nodes cannot be asked to stop: %w", err)
	}
	return true, errors.Join(s.failures...)
}

// startStopping opens the hub, and gives each agent on a node a runner that is told to stop at once.
func (s *supervisor) startStopping(p project.Project, version string) error {
	path, err := config.Find(string(p))
	hasTeamFile := err == nil && config.Root(path) == string(p)
	if !hasTeamFile && !HasApplied(p) {
		return config.ErrNotFound
	}
	if err := s.open(p, path); err != nil {
		return err
	}
	if err := s.load(); err != nil {
		return err
	}
	if err := s.openHub(version); err != nil {
		return err
	}
	if s.hub == nil {
		return errors.New("the team file has no hub any more")
	}
	first := s.newChange()
	team := s.members()
	s.prepared = map[string]*preparedMember{}
	for position, member := range team {
		if member.Node == "" {
			continue
		}
		prepared, err := s.prepareMember(s.changesCtx, first, member)
		if err != nil {
			return err
		}
		s.prepared[member.Name] = prepared
		s.agents = append(s.agents, s.startRunner(s.specOf(team, position)))
	}
	s.stop()
	return s.setHubReady()
}
