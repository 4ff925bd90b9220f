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
	t := &trial{Options: options, result: Result{Plugin: options.Agent.Plugin, State: types.StateExited, Looks: []Look{}, Suggestion: []string{}}}
	err := t.run(ctx)
	t.result.OK = err == nil
	if err != nil {
		t.result.Error = err.Error()
	}
	t.result.State = cmp.Or(t.status.State, t.result.State)
	return t.result, err
}

type trial struct {
	Options
	result Result
	runner runner.Runner
	events chan runner.Event
	status runner.Status

	// last is the latest look at the screen, which has been the same since changed.
	last    runner.Inspection
	changed time.Time
	// began is the start of the trial, and sent that of its turn.
	began, sent time.Time
	// pending says that the runner has the message.
	pending  bool
	attempts int
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.result.Program, err = setup.FindProgram(ctx, t.Plugin, t.Agent); err != nil {
		return err
	}
	executable, err := proc.Self()
	if err != nil {
		return err
	}
	p, err := setup.NewScratch("try")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, setup.RemoveScratch(p)) }()
	// With the mark, Remove finds even a tmux server that does not listen yet.
	if err := os.Setenv(proc.MarkVariable, p.MarkPrefix()+"tmux"); err != nil {
		return err
	}
	host := pane.Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), "try"), Executable: executable}
	defer host.Tmux.Close()

	// The trial's own clock gives up, and an exit is a finding.
	agent := t.Agent
	agent.Restart = types.RestartNever
	agent.StartTimeout = 24 * time.Hour
	agent.TurnTimeout = 0
	// The buffer lets the runner go on while the trial waits for a look.
	t.events = make(chan runner.Event, 256)
	t.began = time.Now()
	t.runner, err = pane.Start(host, runner.Spec{Agent: agent, Plugin: t.Plugin}, nil, func(events ...runner.Event) {
		for _, event := range events {
			t.events <- event
		}
	})
	if err != nil {
		return err
	}
	defer t.stop(host.Tmux)
	return t.watch(ctx)
}

// stop returns once the runner has ended. Remove reports any process that it left.
func (t *trial) stop(server *tmux.Server) {
	t.runner.Stop("the end of the trial")
	stuck := time.AfterFunc(3*time.Second, server.Close)
	defer stuck.Stop()
	for event := range t.events {
		if _, stopped := event.(runner.Stopped); stopped {
			return
		}
	}
}
