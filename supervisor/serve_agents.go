package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/api"
	"crux/internal/runner"
	"crux/pkg/types"
)

func (s *supervisor) handleAgents(server *api.Server) {
	api.Inspect.Handle(server, s.inspect)
	api.Screenshot.Handle(server, s.screenshot)
	api.Add.Handle(server, s.add)
	api.Pause.Handle(server, s.onAgent(func(a *agent, _ api.AgentRequest) error {
		s.router.Pause(a.spec.Agent.Name)
		return nil
	}))
	api.Resume.Handle(server, s.resume)
	api.Interrupt.Handle(server, s.interrupt)
	api.Restart.Handle(server, s.restart)
	api.Remove.Handle(server, s.remove)
}

// lookup finds an agent by its name, or by a role that it alone has.
func (s *supervisor) lookup(name string) (*agent, error) {
	if a := s.find(name); a != nil {
		return a, nil
	}
	var names []string
	var inRole []*agent
	for _, a := range s.agents {
		names = append(names, a.spec.Agent.Name)
		if a.spec.Agent.Role == name {
			inRole = append(inRole, a)
		}
	}
	if len(inRole) == 1 {
		return inRole[0], nil
	}
	return nil, types.Invalidf("no agent is named %q; the team has: %s", name, strings.Join(names, ", "))
}

// onAgent makes a handler that acts on one agent, and returns it as it is afterwards.
func (s *supervisor) onAgent(act func(*agent, api.AgentRequest) error) func(context.Context, api.AgentRequest) (api.Agent, error) {
	return func(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
		var a *agent
		if err := s.commit(func() (err error) {
			if a, err = s.lookup(request.Name); err != nil {
				return err
			}
			s.version++
			return act(a, request)
		}); err != nil {
			return api.Agent{}, err
		}
		return s.awaitAgent(ctx, a)
	}
}

func (s *supervisor) resume(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	var cancelled string
	described, err := s.onAgent(func(a *agent, _ api.AgentRequest) error {
		cancelled = s.router.Backlog(a.spec.Agent.Name).Interrupted
		s.router.Resume(a.spec.Agent.Name)
		return nil
	})(ctx, request)
	described.Cancelled = cancelled
	return described, err
}

func (s *supervisor) interrupt(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	return s.checkStillOnline(s.onAgent(func(a *agent, _ api.AgentRequest) error {
		return s.inReach(a, a.runner.Interrupt)
	})(ctx, request))
}

func (s *supervisor) restart(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	s.shareScripts(ctx)
	return s.checkStillOnline(s.onAgent(func(a *agent, _ api.AgentRequest) error {
		return s.inReach(a, func() {
			a.runner.Restart(request.Fresh)
			if request.Fresh {
				s.router.Renew(a.spec.Agent.Name)
			}
		})
	})(ctx, request))
}

func (s *supervisor) add(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	s.shareScripts(ctx)
	if err := s.changeTeam(ctx, func(next *teamChange) (err error) {
		next.roster, err = next.roster.with(request.Name, request.Like, next.applied.Config)
		return err
	}); err != nil {
		return api.Agent{}, err
	}
	a, _, err := s.resolve(request.Name)
	if err != nil {
		return api.Agent{}, err
	}
	return s.awaitAgent(ctx, a)
}

func (s *supervisor) remove(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	a, member, err := s.resolve(request.Name)
	if err != nil {
		return api.Agent{}, err
	}
	if err := s.changeTeam(ctx, func(next *teamChange) error {
		if next.prepared[member.Name] != nil { // or else it is leaving already
			next.roster = next.roster.without(member.Name)
		}
		return nil
	}); err != nil {
		return api.Agent{}, err
	}
	return s.awaitAgent(ctx, a)
}

// awaitAgent describes an agent once its runner has done all that it was told, or
// has left, so that the answer never shows the state from before a command.
func (s *supervisor) awaitAgent(ctx context.Context, a *agent) (api.Agent, error) {
	limited, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	_, _ = a.runner.Inspect(limited) // runners work in order; the look itself is of no interest
	return read(ctx, s, func() (api.Agent, bool) {
		return s.describe(a), !a.isStopping || !slices.Contains(s.agents, a)
	})
}

// awaitAgents is settled for the whole team.
func (s *supervisor) awaitAgents(ctx context.Context) error {
	agents, err := read(ctx, s, func() ([]*agent, bool) { return slices.Clone(s.agents), true })
	for _, a := range agents {
		if err == nil {
			_, err = s.awaitAgent(ctx, a)
		}
	}
	return err
}

// resolve is lookup from outside the loop. It also gives the agent's settings.
func (s *supervisor) resolve(address string) (a *agent, member types.AgentConfig, err error) {
	err, _ = s.submit(func() (err error) {
		if a, err = s.lookup(address); err == nil {
			member = a.spec.Agent
		}
		return err
	})
	return a, member, err
}

func (s *supervisor) inspectRunner(ctx context.Context, name string) (a *agent, inspection runner.Inspection, err error) {
	if a, _, err = s.resolve(name); err != nil {
		return nil, inspection, err
	}
	limited, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if inspection, err = a.runner.Inspect(limited); err != nil {
		err = fmt.Errorf("cannot look at %s: %w", name, err)
	}
	return a, inspection, err
}

func (s *supervisor) inspect(ctx context.Context, request api.AgentRequest) (api.Inspection, error) {
	a, inspection, err := s.inspectRunner(ctx, request.Name)
	if err != nil {
		return api.Inspection{}, err
	}
	described, err := read(ctx, s, func() (api.Agent, bool) { return s.describe(a), true })
	return api.Inspection{Agent: described, Screen: strings.TrimRight(inspection.Screen.Text(), " \n"), Seen: api.ReadingOf(inspection.Seen)}, err
}

func (s *supervisor) screenshot(ctx context.Context, request api.AgentRequest) ([]byte, error) {
	_, member, err := s.resolve(request.Name)
	if err != nil {
		return nil, err
	}
	picture, err := s.pageScreenshot(ctx, member)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; without --png, `crux peek` prints its pane", member.Name, err)
	}
	return picture, nil
}
