package supervisor

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"

	"crux/internal/api"
)

func (s *supervisor) handler() http.Handler {
	server := api.NewServer(s.tokens.identify)
	api.Status.Handle(server, s.status)
	api.Up.Handle(server, s.up)
	api.Down.Handle(server, s.down)
	api.Reload.Handle(server, s.reloadAll)
	s.handleMessages(server)
	s.handleAgents(server)
	s.handleApprovals(server)
	s.handleTeammates(server)
	s.handleViews(server)
	s.handleTasks(server)
	s.handleTaskLogs(server)
	s.handleNodes(server)
	s.handleRemote(server)
	api.Spent.Handle(server, s.usage)
	server.HandleProfiles()
	return server
}

func (s *supervisor) status(ctx context.Context, request api.StatusRequest) (api.Team, error) {
	return read(ctx, s, func() (api.Team, bool) {
		if s.version == request.After {
			return api.Team{}, false
		}
		return s.team(), true
	})
}

func (s *supervisor) up(ctx context.Context, request api.UpRequest) (api.Team, error) {
	s.shareScripts(ctx)
	// On a full disk the team can still be adopted and looked at.
	if err := s.adoptEnvironment(request); err != nil {
		return api.Team{}, err
	}
	s.handleSave()
	if err, _ := s.submit(func() error {
		if s.isStopping {
			return api.ErrNoSupervisor
		}
		for _, a := range s.agents {
			a.runner.Revive()
		}
		return nil
	}); err != nil {
		return api.Team{}, err
	}
	if err := s.awaitAgents(ctx); err != nil {
		return api.Team{}, err
	}
	return s.status(ctx, api.StatusRequest{})
}

// adoptEnvironment comes between two changes of the team, as those read it.
func (s *supervisor) adoptEnvironment(request api.UpRequest) error {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	s.appliesEverySave = s.appliesEverySave || request.Watch
	err, _ := s.submit(func() error {
		setEnvironment(request.Environ)
		s.environ = slices.DeleteFunc(slices.Clone(s.environ), func(entry string) bool { return slices.Contains(request.Environ, entry) })
		s.environ = append(s.environ, os.Environ()...)
		return nil
	})
	return err
}

func (s *supervisor) down(context.Context, api.None) (api.None, error) {
	_, _ = s.submit(func() error { s.stop(); return nil }) // it may be stopping already
	<-s.finished
	return api.None{}, errors.Join(s.failures...)
}

func (s *supervisor) reloadAll(ctx context.Context, _ api.None) (api.Reloaded, error) {
	s.shareScripts(ctx)
	changes, err := s.reload(ctx, true)
	if err != nil {
		return api.Reloaded{}, err
	}
	return api.Reloaded{Applied: append([]string{}, changes...)}, s.awaitAgents(ctx)
}
