// Package try implements `crux try`. It runs one turn of a plugin in a temporary project,
// and shows how the plugin reads the screen at each stage. It uses the same runner as a
// team, so a plugin that works here works there. Start with Run.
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
	// Text is the message. Without one, the run ends at the first prompt.
	Text string
	// Timeout limits the whole run. Without one, each wait has its own default timeout.
	Timeout time.Duration
	// Show is called for each observation as it is recorded.
	Show func(Observation) error
}

// Result is what a run observed.
type Result struct {
	OK           bool          `json:"ok"`
	Plugin       string        `json:"plugin"`
	Program      string        `json:"program"`
	Observations []Observation `json:"looks"`
	// State is the agent's state at the end.
	State types.State `json:"state"`
	Reply string      `json:"reply"`
	Error string      `json:"error"`
	// Suggestion holds keys for the plugin, as YAML, when its prompt was not found.
	Suggestion []string `json:"suggestion"`
}

// Run tries the plugin, and leaves no process or folder behind. Its error matches
// context.DeadlineExceeded after a timeout.
func Run(ctx context.Context, options Options) (Result, error) {
	s := &session{Options: options, result: Result{
		Plugin: options.Agent.Plugin, State: types.StateExited, Observations: []Observation{}, Suggestion: []string{},
	}}
	err := s.run(ctx)
	s.result.OK = err == nil
	if err != nil {
		s.result.Error = err.Error()
	}
	s.result.State = cmp.Or(s.status.State, s.result.State)
	return s.result, err
}

// session is the state of one Run.
type session struct {
	Options
	result Result
	runner runner.Runner
	events chan runner.Event
	status runner.Status

	// last is the latest capture of the screen, which has been the same since screenChangedAt.
	last            runner.Inspection
	screenChangedAt time.Time
	// startedAt is when the run began. sentAt is when the message was first sent; zero until then.
	startedAt, sentAt time.Time
	// isDelivering is true while the runner has the message.
	isDelivering bool
	attempts     int
}

func (s *session) run(ctx context.Context) (err error) {
	s.result.Program, err = setup.FindProgram(ctx, s.Plugin, s.Agent)
	if err != nil {
		return err
	}
	executable, err := proc.Executable()
	if err != nil {
		return err
	}
	p, err := setup.NewTempProject("try")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, setup.RemoveTempProject(p)) }()
	// With this variable, RemoveTempProject finds even a tmux server that does not listen yet.
	if err := os.Setenv(proc.MarkVariable, p.MarkPrefix()+"tmux"); err != nil {
		return err
	}
	host := pane.Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), "try"), Executable: executable}
	defer host.Tmux.Close()

	// The session has its own timeouts, and reports an exit where a team would restart the agent.
	agent := s.Agent
	agent.Restart = types.RestartNever
	agent.StartTimeout = 24 * time.Hour
	agent.TurnTimeout = 0
	// The buffer lets the runner continue while the session waits for Inspect.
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

// stop returns once the runner has ended. RemoveTempProject reports any process that is left.
func (s *session) stop(server *tmux.Server) {
	s.runner.Stop("the end of `crux try`")
	stuck := time.AfterFunc(3*time.Second, server.Close)
	defer stuck.Stop()
	for event := range s.events {
		if _, stopped := event.(runner.Stopped); stopped {
			return
		}
	}
}
