package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/api"
	"crux/internal/router"
	"crux/internal/runner"
	"crux/internal/runner/local"
	"crux/pkg/types"
)

// inspectTimeout is how long a runner gets to return its screen.
const inspectTimeout = 10 * time.Second

func (s *supervisor) handleAgents(server *api.Server) {
	api.Inspect.Handle(server, s.inspect)
	api.Screenshot.Handle(server, s.screenshot)
	api.Add.Handle(server, s.add)
	api.Pause.Handle(server, s.pause)
	api.Resume.Handle(server, s.resume)
	api.Interrupt.Handle(server, s.interrupt)
	api.Restart.Handle(server, s.restart)
	api.Remove.Handle(server, s.remove)
}

// lookup finds an agent by its name, or by a role that no other agent has.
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

// onAgent runs act on one agent in the loop, commits, and describes the agent as it is afterwards.
func (s *supervisor) onAgent(ctx context.Context, name string, act func(*agent) error) (api.Agent, error) {
	var a *agent
	err := s.commit(func() (err error) {
		if a, err = s.lookup(name); err != nil {
			return err
		}
		s.version++
		return act(a)
	})
	if err != nil {
		return api.Agent{}, err
	}
	return s.awaitAgent(ctx, a)
}

func (s *supervisor) pause(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	return s.onAgent(ctx, request.Name, func(a *agent) error {
		s.router.Pause(a.spec.Agent.Name)
		return nil
	})
}

func (s *supervisor) resume(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	var cancelled string
	described, err := s.onAgent(ctx, request.Name, func(a *agent) error {
		cancelled = s.router.Backlog(a.spec.Agent.Name).InterruptedID
		s.router.Resume(a.spec.Agent.Name)
		return nil
	})
	described.Cancelled = cancelled
	return described, err
}

func (s *supervisor) interrupt(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	return s.orderAgent(ctx, request.Name, router.Interrupt)
}

func (s *supervisor) restart(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	s.shareScripts(ctx)
	if request.Fresh {
		return s.orderAgent(ctx, request.Name, router.RestartFresh)
	}
	return s.orderAgent(ctx, request.Name, router.Restart)
}

func (s *supervisor) add(ctx context.Context, request api.AgentRequest) (api.Agent, error) {
	s.shareScripts(ctx)
	err := s.changeTeam(ctx, func(next *teamChange) (err error) {
		next.roster, err = next.roster.with(request.Name, request.Like, next.applied.Config)
		return err
	})
	if err != nil {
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
	err = s.changeTeam(ctx, func(next *teamChange) error {
		if next.prepared[member.Name] != nil { // otherwise it was removed already, and is still stopping
			next.roster = next.roster.without(member.Name)
		}
		return nil
	})
	if err != nil {
		return api.Agent{}, err
	}
	return s.awaitAgent(ctx, a)
}

// awaitAgent waits until an agent's runner has handled every call so far, or has stopped, and then
// describes the agent. So the answer to a command never shows the state from before that command.
func (s *supervisor) awaitAgent(ctx context.Context, a *agent) (api.Agent, error) {
	limited, cancel := context.WithTimeout(ctx, local.StopTimeout)
	defer cancel()
	_, _ = a.runner.Inspect(limited) // a runner handles calls in order, so this waits for the earlier ones
	return read(ctx, s, func() (api.Agent, bool) {
		return s.describe(a), !a.isStopping || !slices.Contains(s.agents, a)
	})
}

// awaitAgents is awaitAgent for the whole team.
func (s *supervisor) awaitAgents(ctx context.Context) error {
	agents, err := read(ctx, s, func() ([]*agent, bool) { return slices.Clone(s.agents), true })
	if err != nil {
		return err
	}
	for _, a := range agents {
		if _, err := s.awaitAgent(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// resolve is lookup for callers outside the loop. It also returns the agent's settings.
func (s *supervisor) resolve(address string) (a *agent, member types.AgentConfig, err error) {
	err = s.inLoop(func() (err error) {
		if a, err = s.lookup(address); err != nil {
			return err
		}
		member = a.spec.Agent
		return nil
	})
	return a, member, err
}

func (s *supervisor) inspectRunner(ctx context.Context, name string) (a *agent, inspection runner.Inspection, err error) {
	if a, _, err = s.resolve(name); err != nil {
		return nil, inspection, err
	}
	limited, cancel := context.WithTimeout(ctx, inspectTimeout)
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
	screen := strings.TrimRight(inspection.Screen.Text(), " \n")
	return api.Inspection{Agent: described, Screen: screen, Seen: api.ReadingOf(inspection.Seen)}, err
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
