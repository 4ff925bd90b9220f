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
	// spooled says that a spool holds entries that have been read, until tidyAt.
	spooled bool
	tidyAt  time.Duration
	pane    *tmux.Pane
	clock   clock
	life    life
	pace
	// lateMeterAt is the time of the last second reading of usage.
	lateMeterAt time.Duration
	stopped     bool
	// reviewing is set during reviewTurn.
	reviewing bool
	// changed, if anyone has inspected the pane, is closed at its next output.
	changed chan struct{}

	wake    chan struct{}
	mail    chan struct{}
	done    chan struct{}
	mu      sync.Mutex
	mailbox []func()
	// shown is the state for the status line, which gets it when relabel fires.
	shown   types.State
	relabel *time.Timer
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
	r := &Runner{host: host, wake: make(chan struct{}, 1), mail: make(chan struct{}, 1), done: make(chan struct{})}
	r.agent.Name = name
	if err := os.MkdirAll(r.file(), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(r.file())
	if err != nil {
		return nil, err
	}
	journal, kept, err := openJournal(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("agent %s: %w", name, err), dir.Close())
	}
	r.dir = dir
	r.journal = journal
	r.spooled = kept.Spool > 0
	r.commonRecord = kept.commonRecord
	r.kinds = kept.kindRecords
	return r, nil
}

// Start adopts the agent if its pane is still there, and launches it otherwise.
// open is the job that an earlier supervisor handed out and never saw end, and recalled are for Recall.
// Events go to send in order, and those of one call belong together.
func (r *Runner) Start(spec runner.Spec, open *runner.Job, send func(...runner.Event), recalled ...runner.Job) {
	r.send = send
	r.gap = shortestGap
	r.relabel = time.NewTimer(labelDelay)
	r.configure(spec)
	r.machine = newMachine(&r.core, &r.kinds)
	r.status = runner.Status{State: types.StateStarting, Obstacle: startObstacle}
	r.told = r.status
	r.suspect(time.Now())
	go func() {
		r.begin(open, recalled)
		r.run()
	}()
}

func (r *Runner) configure(spec runner.Spec) {
	r.spec = spec
	r.agent = spec.Agent
	r.host.Tmux.Withhold(spec.Agent.Unset...)
	r.traits = spec.Plugin.Traits
	r.format = spec.Plugin.FormatMessage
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

// file returns a path in the agent's own state folder.
func (r *Runner) file(name ...string) string {
	return r.host.Project.State("agents", project.Key(r.agent.Name), filepath.Join(name...))
}

func (r *Runner) run() {
	defer close(r.done)
	defer r.dir.Close()
	defer r.wakeViewers()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for !r.stopped {
		select {
		case <-r.relabel.C:
			r.label()
			continue
		case <-r.mail:
			r.gap = shortestGap
			r.readMail()
		case <-r.wake:
			r.wakeViewers()
			r.linger()
		case <-timer.C:
		}
		for !r.stopped && r.step() {
			r.gap = shortestGap
			r.readMail()
		}
		r.looked = time.Now()
		if r.pane != nil {
			r.pane.ExpectRepeats(r.spinning && r.changed == nil)
		}
		timer.Stop()
		if r.alarm > 0 {
			timer.Reset(min(r.alarm-r.clock.now(), longestTick))
		}
	}
}

func (r *Runner) wakeViewers() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

func (r *Runner) post(request func()) {
	r.mu.Lock()
	r.mailbox = append(r.mailbox, request)
	r.mu.Unlock()
	select {
	case r.mail <- struct{}{}:
	default:
	}
}

func (r *Runner) readMail() {
	r.mu.Lock()
	requests := r.mailbox
	r.mailbox = nil
	r.mu.Unlock()
	for _, request := range requests {
		if !r.stopped {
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
		if !r.Unused {
			r.Forgotten = true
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
		before := r.launchSum()
		r.configure(spec)
		if r.interpreter && (!spec.MayInterpret || r.launchSum() != before) {
			r.interpreter = false
			r.setStatus(r.status)
		}
		if r.launchSum() != before {
			r.restart("a change to its settings", false)
		}
		r.label()
	})
}

// labelDelay keeps a passing state from the status line, as a label has tmux redraw everything.
const labelDelay = 100 * time.Millisecond

// Show implements runner.Runner.
func (r *Runner) Show(state types.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shown = state
	r.relabel.Reset(labelDelay)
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
		if _, lines := r.machine.(*lineMachine); lines && err == nil {
			view.Screen.Wraps, err = r.pane.Wraps(view)
		}
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		inspection = runner.Inspection{Screen: view.Screen, Seen: r.spec.Plugin.Read(view.Screen), Changed: r.changed}
		if r.Hosted {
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
		return errGoneDialog
	case <-ctx.Done():
		r.post(func() { r.settleAnswer(ctx.Err()) })
		return ctx.Err()
	}
}

func (r *Runner) label() {
	label := r.agent.Name
	if r.agent.Role != label {
		label += " (" + r.agent.Role + ")"
	}
	r.mu.Lock()
	state := r.shown
	r.mu.Unlock()
	if r.pane != nil {
		_ = r.pane.Label(label, string(state)) // the next look meets the same fault
	}
}
