// Package pane runs an agent in a tmux pane. It does the I/O for package rules, which
// makes the decisions.
//
// Each Runner has one goroutine. It launches the agent (launch.go) or adopts a running one
// (adopt.go), and then takes steps (step.go): it captures the pane, gives that to the rules,
// saves their record in the journal (journal.go), and performs the action that they return.
// Between steps it handles the supervisor's requests (requests.go).
//
// Start reading at Runner.run, and go on to step.go.
package pane

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"crux/internal/connector/host"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/internal/tmux"
	"crux/pkg/types"
	"crux/plugins"
)

// Runner runs one agent in a pane. Its goroutine owns every field but those that mu guards.
type Runner struct {
	host Host
	spec runner.Spec
	send func(...runner.Event)
	// agent is the agent's state, which the rules keep.
	agent *rules.Agent
	// dir is the agent's state folder.
	dir     *os.Root
	journal *journal
	// pane is nil until the agent is launched or adopted, and after the connection to tmux is lost.
	pane    *tmux.Pane
	process processState
	usage   usageState
	clock   clock
	pace    pace

	// hasReadSpool says that a spool still holds entries that have been read.
	hasReadSpool bool
	// pruneAt is when to remove those, and the journal's old records; 0 if there are none.
	pruneAt time.Duration
	// nextSessionSearchAt is when the agent's conversation may next be looked for in the middle of a turn.
	nextSessionSearchAt time.Duration
	isStopped           bool
	// isCheckingTurn is set during checkAdoptedTurn.
	isCheckingTurn bool
	// changed is closed at the pane's next output. It is nil unless someone has inspected the pane.
	changed chan struct{}

	// output is signalled when the pane may have changed, and requested when a request is queued.
	output    chan struct{}
	requested chan struct{}
	// done is closed when the goroutine has ended.
	done chan struct{}

	mu       sync.Mutex
	requests []func()
	// labelState is the state to show in tmux's status line when labelTimer fires.
	labelState types.State
	labelTimer *time.Timer
}

var _ runner.Runner = (*Runner)(nil)

// Start opens a runner and starts it.
func Start(host Host, spec runner.Spec, open *runner.Job, send func(...runner.Event)) (*Runner, error) {
	r, err := Open(host, spec.Agent.Name)
	if err != nil {
		return nil, err
	}
	r.Start(spec, open, send)
	return r, nil
}

// Open reads an agent's journal, which is the only part of starting a runner that can
// fail. The runner does nothing until Start, so the caller may still drop it.
func Open(host Host, name string) (*Runner, error) {
	path := agentPath(host.Project, name)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	journal, record, err := openJournal(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("agent %s: %w", name, err), dir.Close())
	}
	return &Runner{
		host:         host,
		agent:        rules.NewAgent(record),
		dir:          dir,
		journal:      journal,
		hasReadSpool: record.SpoolOffset > 0,
		output:       make(chan struct{}, 1),
		requested:    make(chan struct{}, 1),
		done:         make(chan struct{}),
	}, nil
}

// LastPlugin returns the plugin of the agent's last launch. Call it only before Start.
func (r *Runner) LastPlugin() string { return r.agent.Plugin }

// Start adopts the agent if its pane is still there, and launches it otherwise.
// open is the job that an earlier supervisor handed out and did not see end, and recalled
// are jobs to Recall. Events go to send in order, and each call has those of one step.
func (r *Runner) Start(spec runner.Spec, open *runner.Job, send func(...runner.Event), recalled ...runner.Job) {
	r.send = send
	r.pace.interval = minInterval
	r.labelTimer = time.NewTimer(labelDelay)
	r.configure(spec)
	r.agent.Start(time.Now())
	go func() {
		r.reconcile(open, recalled)
		r.run()
	}()
}

func (r *Runner) configure(spec runner.Spec) {
	r.spec = spec
	r.host.Tmux.WithholdEnv(spec.Agent.Unset...)
	r.agent.Configure(rules.Settings{
		Config:        spec.Agent,
		Traits:        spec.Plugin.Traits,
		FormatMessage: spec.Plugin.FormatMessage,
		Zone:          plugins.Zone(Environment(spec.Agent, plugins.Command{})),
		HistoryLimit:  tmux.HistoryLimit,
	})
}

// The files in an agent's state folder.
const (
	journalFile  = "journal"
	replyFile    = "journal.reply"
	spoolFile    = "spool"
	toolsFile    = "tools-listed"
	progressFile = host.ProgressFile
)

// agentPath returns the path of an agent's state folder, or of a file in it.
func agentPath(p project.Project, agent string, file ...string) string {
	return p.State("agents", project.Key(agent), filepath.Join(file...))
}

func (r *Runner) path(file ...string) string {
	return agentPath(r.host.Project, r.spec.Agent.Name, file...)
}

// run is the runner's loop. It takes steps after each request, after output in the pane,
// and when the rules have asked for one.
func (r *Runner) run() {
	defer close(r.done)
	defer r.dir.Close()
	defer r.notifyViewers()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for !r.isStopped {
		select {
		case <-r.labelTimer.C:
			r.updateLabel()
			continue
		case <-r.requested:
			r.pace.interval = minInterval
			r.handleRequests()
		case <-r.output:
			r.notifyViewers()
			r.debounce()
		case <-timer.C:
		}
		for !r.isStopped && r.step() {
			r.pace.interval = minInterval
			r.handleRequests()
		}
		r.pace.steppedAt = time.Now()
		if r.pane != nil {
			r.pane.ExpectRepeats(r.pace.isSpinning && r.changed == nil)
		}
		timer.Stop()
		next := r.agent.NextStepAt()
		if next > 0 {
			timer.Reset(min(next-r.clock.now(), rules.MaxPollInterval))
		}
	}
}

// notifyViewers tells those who have inspected the pane that it may have changed.
func (r *Runner) notifyViewers() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// updateLabel shows the agent's name, role and state in tmux's status line.
func (r *Runner) updateLabel() {
	label := r.spec.Agent.Name
	if r.spec.Agent.Role != label {
		label += " (" + r.spec.Agent.Role + ")"
	}
	r.mu.Lock()
	state := r.labelState
	r.mu.Unlock()
	if r.pane != nil {
		_ = r.pane.SetLabel(label, string(state)) // the next capture gets the same error
	}
}
