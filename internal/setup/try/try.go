// Package try implements `crux try`. It runs one turn of a plugin in a temporary project,
// and shows how the plugin reads the screen at each stage. It uses the same runner as a
// team, so a plugin that works here works there. Start with Run.
package try

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/internal/setup"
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
	runner *setup.TempRunner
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
	host, err := setup.NewTempHost("try")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Remove()) }()

	// The session has its own timeouts, and reports an exit where a team would restart the agent.
	agent := s.Agent
	agent.Restart = types.RestartNever
	agent.StartTimeout = 24 * time.Hour
	agent.TurnTimeout = 0
	s.startedAt = time.Now()
	s.runner, err = host.Start(runner.Spec{Agent: agent, Plugin: s.Plugin})
	if err != nil {
		return err
	}
	defer s.runner.End("the end of `crux try`")
	return s.loop(ctx)
}
