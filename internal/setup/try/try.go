// Package try runs one turn of a plugin in a throwaway project, and shows what
// the plugin made of the screen on the way. It uses the team's own runner, so what
// works here works there.
package try

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"crux/internal/pluginloader"
	"crux/internal/proc"
	"crux/internal/runner"
	"crux/internal/runner/pane"
	"crux/internal/setup"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// ErrBlocked matches the error for a program that waits for a person.
var ErrBlocked = errors.New("a dialog waits for a person")

// Options says what to try.
type Options struct {
	Plugin pluginloader.Plugin
	Agent  types.AgentConfig
	// Text is the message. Without one, the trial ends at the prompt.
	Text string
	// Timeout bounds the whole trial. Without one, each wait has its own bound.
	Timeout time.Duration
	// Show gets each look as it is taken.
	Show func(Look) error
}

// Result is what a trial saw.
type Result struct {
	OK      bool   `json:"ok"`
	Plugin  string `json:"plugin"`
	Program string `json:"program"`
	Looks   []Look `json:"looks"`
	// State is the agent's at the end.
	State types.State `json:"state"`
	Reply string      `json:"reply"`
	Error string      `json:"error"`
	// Suggestion holds keys for the plugin, as YAML, when its prompt was not found.
	Suggestion []string `json:"suggestion"`
}

// Run makes the trial, and leaves no process or folder behind. Its error matches
// context.DeadlineExceeded if a wait ran out.
func Run(ctx context.Context, options Options) (Result, error) {
	s := &session{Options: options, result: Result{Plugin: options.Agent.Plugin, State: types.StateExited, Looks: []Look{}, Suggestion: []string{}}}
	err := s.run(ctx)
	s.result.OK = err == nil
	if err != nil {
		s.result.Error = err.Error()
	}
	s.result.State = cmp.Or(s.status.State, s.result.State)
	return s.result, err
}

type session struct {
	Options
	result Result
	runner runner.Runner
	events chan runner.Event
	status runner.Status

	// last is the latest look at the screen, which has been the same since changed.
	last            runner.Inspection
	screenChangedAt time.Time
	// startedAt is the start of the trial, and sent that of its turn.
	startedAt, sentAt time.Time
	// isDelivering says that the runner has the message.
	isDelivering bool
	attempts     int
}

func (s *session) run(ctx context.Context) (err error) {
	if s.result.Program, err = setup.FindProgram(ctx, s.Plugin, s.Agent); err != nil {
		return err
	}
	executable, err := proc.Self()
	if err != nil {
		return err
	}
	p, err := setup.NewTempProject("try")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, setup.RemoveTempProject(p)) }()
	// With the mark, Remove finds even a tmux server that does not listen yet.
	if err := os.Setenv(proc.MarkVariable, p.MarkPrefix()+"tmux"); err != nil {
		return err
	}
	host := pane.Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), "try"), Executable: executable}
	defer host.Tmux.Close()

	// The trial's own clock gives up, and an exit is a finding.
	agent := s.Agent
	agent.Restart = types.RestartNever
	agent.StartTimeout = 24 * time.Hour
	agent.TurnTimeout = 0
	// The buffer lets the runner go on while the trial waits for a look.
	s.events = make(chan runner.Event, 256)
	s.startedAt = time.Now()
	s.runner, err = pane.Start(host, runner.Spec{Agent: agent, Plugin: s.Plugin}, nil, func(events ...runner.Event) {
		for _, event := range events {
			s.events <- event
		}
	})
	if err != nil {
		return err
	}
	defer s.stop(host.Tmux)
	return s.loop(ctx)
}

// stop returns once the runner has ended. Remove reports any process that it left.
func (s *session) stop(server *tmux.Server) {
	s.runner.Stop("the end of the trial")
	stuck := time.AfterFunc(3*time.Second, server.Close)
	defer stuck.Stop()
	for event := range s.events {
		if _, stopped := event.(runner.Stopped); stopped {
			return
		}
	}
}
