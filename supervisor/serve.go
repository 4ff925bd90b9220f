package supervisor

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"crux/internal/api"
	"crux/internal/environ"
)

// handler returns the API. Handlers run outside the loop, and reach its state through inLoop, commit and read.
func (s *supervisor) handler() http.Handler {
	server := api.NewServer(s.tokens.identify)
	server.IsReadOnly = s.isDrafter
	api.Status.Handle(server, s.status)
	api.Up.Handle(server, s.up)
	api.Down.Handle(server, s.down)
	api.Reload.Handle(server, s.reloadAll)
	s.handleMessages(server)
	s.handleAgents(server)
	s.handleApprovals(server)
	s.handleTeammates(server)
	api.WatchScreen.Handle(server, s.watchScreen)
	s.handleTasks(server)
	api.StartDraft.Handle(server, s.startDraft)
	api.EndDraft.Handle(server, s.endDraft)
	api.UseForge.Handle(server, s.useForge)
	api.CheckForge.Handle(server, s.checkForge)
	s.handleNodes(server)
	api.QueryUsage.Handle(server, s.usage)
	api.TokenRate.Handle(server, s.tokensOverTime)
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
	// No step here needs a commit, so that a team can be adopted and inspected on a full disk.
	if err := s.adoptEnvironment(request); err != nil {
		return api.Team{}, err
	}
	s.handleSave()
	err := s.inLoop(func() error {
		if s.isStopping {
			return api.ErrNoSupervisor
		}
		for _, a := range s.agents {
			a.runner.Revive()
		}
		return nil
	})
	if err != nil {
		return api.Team{}, err
	}
	if err := s.awaitAgents(ctx); err != nil {
		return api.Team{}, err
	}
	return s.status(ctx, api.StatusRequest{})
}

// adoptEnvironment takes over the environment of a `crux up`. It waits for any change of the team, which reads it.
func (s *supervisor) adoptEnvironment(request api.UpRequest) error {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	s.appliesEverySave = s.appliesEverySave || request.Watch
	err := s.inLoop(func() error {
		setEnvironment(request.Environ)
		latest := environ.All()
		s.environ = slices.DeleteFunc(slices.Clone(s.environ), func(entry string) bool { return slices.Contains(latest, entry) })
		s.environ = append(s.environ, latest...)
		s.tasks.renewSite()
		return nil
	})
	if err == nil {
		s.monitor.Update(s.host.Project, s.settings())
	}
	return err
}

func (s *supervisor) down(context.Context, api.None) (api.None, error) {
	_ = s.inLoop(func() error { // the loop may have ended already
		s.stop()
		return nil
	})
	<-s.finished
	return api.None{}, errors.Join(s.failures...)
}

func (s *supervisor) reloadAll(ctx context.Context, _ api.None) (api.ReloadResult, error) {
	s.shareScripts(ctx)
	changes, err := s.reload(ctx, true)
	if err != nil {
		return api.ReloadResult{}, err
	}
	return api.ReloadResult{Applied: append([]string{}, changes...)}, s.awaitAgents(ctx)
}
