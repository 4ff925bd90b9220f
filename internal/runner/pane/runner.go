package pane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"crux/internal/connector/catalog"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/tmux"
	"crux/pkg/types"
	"crux/plugins"
)

// Host is what all the runners of a team share.
type Host struct {
	Project project.Project
	Tmux    *tmux.Server
	// Executable is the crux binary, which launches agents and records their hooks.
	Executable string
	// Starting holds, by plugin, the runner whose agent has to start alone. It may
	// be nil for a single runner.
	Starting *sync.Map
	// Received holds, on a node that accepts them, the connectors of its hub.
	Received catalog.Received
}

// NewHost returns the host of a project's agents, whose tmux session has a name. From
// now until Clean, they and this process run a copy of crux that no upgrade touches.
func NewHost(p project.Project, name string) (Host, error) {
	executable, err := proc.KeepSelf(p.RunningDir())
	return Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), name), Executable: executable, Starting: &sync.Map{}}, err
}

// Runner runs one agent in a pane. One goroutine owns everything in it but what mu guards.
type Runner struct {
	core
	// machine holds the rules for the current launch, and keeps its part of kinds.
	machine machine
	kinds   kindRecords
	host    Host
	spec    runner.Spec
	send    func(...runner.Event)
	// dir is the agent's own state folder.
	dir     *os.Root
	journal *journal
	// hasReadSpool says that a spool holds entries that have been read, until pruneAt.
	hasReadSpool bool
	pruneAt      time.Duration
	pane         *tmux.Pane
	clock        clock
	process      processState
	pace
	// lateMeterAt is the time of the last second reading of usage.
	lateMeterAt time.Duration
	isStopped   bool
	// isCheckingTurn is set during checkAdoptedTurn.
	isCheckingTurn bool
	// changed, if anyone has inspected the pane, is closed at its next output.
	changed chan struct{}

	output    chan struct{}
	requested chan struct{}
	done      chan struct{}
	mu        sync.Mutex
	requests  []func()
	// labelState is the state for the status line, which gets it when relabel fires.
	labelState types.State
	labelTimer *time.Timer
}

var _ runner.Runner = (*Runner)(nil)

// Start is Open and Start in one.
func Start(host Host, spec runner.Spec, open *runner.Job, send func(...runner.Event)) (*Runner, error) {
	r, err := Open(host, spec.Agent.Name)
	if err == nil {
		r.Start(spec, open, send)
	}
	return r, err
}

// Open reads an agent's journal, which is all of a start that can fail. The runner
// does nothing until its Start, and so may be dropped.
func Open(host Host, name string) (*Runner, error) {
	r := &Runner{host: host, output: make(chan struct{}, 1), requested: make(chan struct{}, 1), done: make(chan struct{})}
	r.config.Name = name
	if err := os.MkdirAll(r.path(), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(r.path())
	if err != nil {
		return nil, err
	}
	journal, kept, err := openJournal(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("agent %s: %w", name, err), dir.Close())
	}
	r.dir = dir
	r.journal = journal
	r.hasReadSpool = kept.SpoolOffset > 0
	r.commonRecord = kept.commonRecord
	r.kinds = kept.kindRecords
	return r, nil
}

// Start adopts the agent if its pane is still there, and launches it otherwise.
// open is the job that an earlier supervisor handed out and never saw end, and recalled are for Recall.
// Events go to send in order, and those of one call belong together.
func (r *Runner) Start(spec runner.Spec, open *runner.Job, send func(...runner.Event), recalled ...runner.Job) {
	r.send = send
	r.gap = minInterval
	r.labelTimer = time.NewTimer(labelDelay)
	r.configure(spec)
	r.machine = newMachine(&r.core, &r.kinds)
	r.status = runner.Status{State: types.StateStarting, Obstacle: startObstacle}
	r.sentStatus = r.status
	r.distrustOldPaste(time.Now())
	go func() {
		r.begin(open, recalled)
		r.run()
	}()
}

func (r *Runner) configure(spec runner.Spec) {
	r.spec = spec
	r.config = spec.Agent
	r.host.Tmux.Withhold(spec.Agent.Unset...)
	r.traits = spec.Plugin.Traits
	r.formatMessage = spec.Plugin.FormatMessage
	r.zone = plugins.Zone(Environment(spec.Agent, plugins.Command{}))
}

// resetMachine drops all that the rules knew of the last launch.
func (r *Runner) resetMachine() {
	r.kinds = kindRecords{}
	r.spinning = false
	r.machine = newMachine(&r.core, &r.kinds)
}

// The files in an agent's own state folder.
const (
	journalFile = "journal"
	replyFile   = "journal.reply"
	spoolFile   = "spool"
)

// path returns a path in the agent's own state folder.
func (r *Runner) path(name ...string) string {
	return r.host.Project.State("agents", project.Key(r.config.Name), filepath.Join(name...))
}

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
			r.gap = minInterval
			r.handleRequests()
		case <-r.output:
			r.notifyViewers()
			r.debounce()
		case <-timer.C:
		}
		for !r.isStopped && r.step() {
			r.gap = minInterval
			r.handleRequests()
		}
		r.looked = time.Now()
		if r.pane != nil {
			r.pane.ExpectRepeats(r.spinning && r.changed == nil)
		}
		timer.Stop()
		if r.nextStepAt > 0 {
			timer.Reset(min(r.nextStepAt-r.clock.now(), MaxPollInterval))
		}
	}
}

func (r *Runner) notifyViewers() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

func (r *Runner) post(request func()) {
	r.mu.Lock()
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	select {
	case r.requested <- struct{}{}:
	default:
	}
}

func (r *Runner) handleRequests() {
	r.mu.Lock()
	requests := r.requests
	r.requests = nil
	r.mu.Unlock()
	for _, request := range requests {
		if !r.isStopped {
			request()
		}
	}
}

// Deliver implements runner.Runner.
func (r *Runner) Deliver(job runner.Job) { r.post(func() { r.accept(job) }) }

// Resume compares a running runner's journal with the job that the store says is open, as Start does.
func (r *Runner) Resume(open *runner.Job, recalled ...runner.Job) {
	r.post(func() { r.resume(open, recalled...) })
}

// Cancel implements runner.Runner.
func (r *Runner) Cancel(id string) { r.post(func() { r.cancel(id) }) }

// Interrupt implements runner.Runner.
func (r *Runner) Interrupt() { r.post(r.interrupt) }

// Restart implements runner.Runner.
func (r *Runner) Restart(fresh bool) { r.post(func() { r.restart("crux restart", fresh) }) }

// Forget implements runner.Runner.
func (r *Runner) Forget() {
	r.post(func() {
		if !r.IsSessionUnused {
			r.IsDroppingSession = true
			_ = r.flush(false) // or else the next supervisor takes this end for the agent's own
			r.restart("a new task", true)
		}
	})
}

// Revive implements runner.Runner.
func (r *Runner) Revive() { r.post(r.revive) }

// Update implements runner.Runner.
func (r *Runner) Update(spec runner.Spec) {
	r.post(func() {
		before := r.settingsHash()
		r.configure(spec)
		if r.isInterpreter && (!spec.MayInterpret || r.settingsHash() != before) {
			r.isInterpreter = false
			r.setStatus(r.status)
		}
		if r.settingsHash() != before {
			r.restart("a change to its settings", false)
		}
		r.updateLabel()
	})
}

// labelDelay keeps a passing state from the status line, as a label has tmux redraw everything.
const labelDelay = 100 * time.Millisecond

// Show implements runner.Runner.
func (r *Runner) Show(state types.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.labelState = state
	r.labelTimer.Reset(labelDelay)
}

// Stop implements runner.Runner.
func (r *Runner) Stop(reason string) { r.post(func() { r.stop(reason) }) }

// Inspect implements runner.Runner.
func (r *Runner) Inspect(ctx context.Context) (runner.Inspection, error) {
	var inspection runner.Inspection
	done := make(chan error, 1)
	r.post(func() {
		_ = r.flush(false) // what earlier requests caused goes out first; the next look meets any fault
		if r.pane == nil {
			done <- errors.New("the agent has no pane now")
			return
		}
		view, err := r.pane.Look()
		if _, lines := r.machine.(*LineMachine); lines && err == nil {
			view.Screen.Wraps, err = r.pane.Wraps(view)
		}
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		inspection = runner.Inspection{Screen: view.Screen, Seen: r.spec.Plugin.Read(view.Screen), Changed: r.changed}
		if r.IsConnector {
			inspection.Seen.State = r.status.State
			inspection.Seen.Detail = r.status.Detail
			inspection.Seen.Draft = r.status.Draft
		}
		done <- err
	})
	select {
	case err := <-done:
		return inspection, err
	case <-r.done:
		return runner.Inspection{}, errors.New("the agent has left the team")
	case <-ctx.Done():
		return runner.Inspection{}, ctx.Err()
	}
}

// Answer implements runner.Runner.
func (r *Runner) Answer(ctx context.Context, id string, approve bool) error {
	done := make(chan error, 1)
	r.post(func() { r.requestAnswer(&pendingAnswer{id: id, approve: approve, by: types.User, done: done}) })
	select {
	case err := <-done:
		return err
	case <-r.done:
		return ErrDialogGone
	case <-ctx.Done():
		r.post(func() { r.settleAnswer(ctx.Err()) })
		return ctx.Err()
	}
}

func (r *Runner) updateLabel() {
	label := r.config.Name
	if r.config.Role != label {
		label += " (" + r.config.Role + ")"
	}
	r.mu.Lock()
	state := r.labelState
	r.mu.Unlock()
	if r.pane != nil {
		_ = r.pane.Label(label, string(state)) // the next look meets the same fault
	}
}
