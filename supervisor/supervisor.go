// Package supervisor keeps a team running. It starts a runner for each agent, passes the
// runners' events to the router and the router's orders back to them, and serves the API.
//
// One goroutine, the loop, owns all state. Start reading at loop.go, which shows how other
// goroutines hand it work. agents.go manages the runners, team_change.go applies a changed
// team, and the serve_*.go files hold the API's handlers.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/hub"
	"crux/internal/config"
	"crux/internal/daemon"
	"crux/internal/notify"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/router"
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/internal/store"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// Options says what to run.
type Options struct {
	// Config is the path of the team file.
	Config string
	// Watch applies every saved change at once.
	Watch bool
	// UsesForge withholds the forge's token from the start, even if the team file names no forge.
	UsesForge bool
	// Version is crux's version, which the hub tells its nodes.
	Version string
	// Monitor leads to the process that starts a new supervisor after a crash, if there is one.
	Monitor daemon.Link
}

type supervisor struct {
	lock    *project.Lock
	host    local.Host
	store   *store.Store
	router  *router.Router
	tasks   *tasks
	tokens  tokens
	monitor daemon.Link
	// openRunner opens the runner of a local agent. Tests replace it.
	openRunner func(name string) (localRunner, error)
	// hub is nil for a team on one machine. hubConfig is the config that it was started with.
	hub       *hub.Hub
	hubConfig config.Hub

	teamState
	// config is short for applied.Config.
	config *config.Config
	// isResumed is set if the config was applied by an earlier supervisor, which crashed.
	isResumed bool
	// pending lists the saved changes that wait for `crux reload`, and problems the saved file's errors.
	pending, problems []string
	// changeMu is held, outside the loop, while the team changes. It guards appliesEverySave,
	// this process's environment and the files that store teamState.
	changeMu         sync.Mutex
	appliesEverySave bool
	// draftMu is held, outside the loop, while a drafter and its checkout are added or removed.
	draftMu sync.Mutex
	// drafterNames says of each name that a member has had whether that was a drafter.
	drafterNames sync.Map
	// changesCtx ends when the team stops, which aborts any change in progress.
	changesCtx    context.Context
	cancelChanges context.CancelFunc
	// environ holds the variables of every `crux up`, oldest first. Running agents
	// still have the old secrets, and a notification may need an old variable.
	environ []string
	// agents holds the members in the team's order, then the removed ones that are still stopping.
	agents []*agent

	inbox chan []step
	// unsaved holds the steps to stage again, unless a commit succeeds first.
	unsaved  []step
	storeErr error
	waiters  []waiter
	// notices holds the latest notices, for `crux status`.
	notices []types.Event
	// version grows whenever the status may have changed. Clients wait for a new one.
	version uint64
	// agentWaits holds the agents' calls to wait that are in progress, to detect deadlocks.
	agentWaits map[*agentWait]bool
	budgets    budgets
	notifier   *notify.Notifier
	// isWorking is set from the arrival of work until the idle notice, which is due at idleAt.
	isWorking bool
	idleAt    time.Time
	awake     proc.SleepInhibitor

	isStopping bool
	// stopped is closed when the loop has ended, and finished when the clean-up has too.
	stopped, finished chan struct{}
	failures          []error
}

// Run supervises a team until `crux down` or the end of ctx, and then stops it.
// It fails with project.ErrLocked if the team has a supervisor already.
func Run(ctx context.Context, options Options) error {
	setEnvironment(os.Environ())
	proc.CloseMarkOnExec()
	p := project.Project(config.Root(options.Config))
	if err := checkFirstStart(ctx, p, options); err != nil {
		return err
	}
	lock, err := pane.Claim(p)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := options.Monitor.CheckWanted(p); err != nil {
		return err
	}
	s := newSupervisor(lock)
	s.monitor = options.Monitor
	s.appliesEverySave = options.Watch
	restart := s.monitor.Restart
	if restart != nil {
		s.restoreSettings(restart.Settings)
	}
	defer s.close()
	wasRunning := restart != nil || tmux.IsRunning(p.TmuxSocket())
	listener, err := s.listenAndStart(p, options)
	if err != nil {
		return errors.Join(err, s.undoStart(p, wasRunning))
	}
	s.monitor.Started(p, s.settings())
	defer context.AfterFunc(ctx, p.DismissMonitor)() // a kill that follows SIGTERM is no crash
	if restart != nil {
		s.logRestart(types.RemedySupervisor, "the supervisor", restart.Cause)
	}
	return s.serve(ctx, listener)
}

func newSupervisor(lock *project.Lock) *supervisor {
	s := &supervisor{
		lock: lock, environ: os.Environ(), agentWaits: map[*agentWait]bool{},
		version: uint64(time.Now().UnixMicro()), // a client may still wait with one of an earlier supervisor
		inbox:   make(chan []step, 1024), stopped: make(chan struct{}), finished: make(chan struct{}),
	}
	s.openRunner = func(name string) (localRunner, error) { return s.host.OpenRunner(name) }
	s.changesCtx, s.cancelChanges = context.WithCancel(context.Background())
	return s
}

func (s *supervisor) close() {
	s.cancelChanges()
	if s.store != nil {
		_ = s.store.Close() // every commit was synced
	}
}

// listenAndStart opens the API's socket before it starts any agent, since that can fail.
func (s *supervisor) listenAndStart(p project.Project, options Options) (net.Listener, error) {
	if err := s.open(p, options.Config); err != nil {
		return nil, err
	}
	listener, err := api.Listen(p)
	if err != nil {
		return nil, err
	}
	if err := s.start(options); err != nil {
		_ = listener.Close() // nothing has been served
		return nil, err
	}
	return listener, nil
}

// open reads the team's config, and opens the store and the host.
func (s *supervisor) open(p project.Project, path string) (err error) {
	if err := s.resumeOrApply(p, path); err != nil {
		return err
	}
	if s.store, err = store.Open(p.State(store.File)); err != nil {
		return err
	}
	s.host, err = local.Open(p, s.config.Project.Name)
	return err
}

// undoStart cleans up after a failed start. What a crash had left stays, for the next start to adopt.
func (s *supervisor) undoStart(p project.Project, wasRunning bool) error {
	close(s.stopped)
	s.closeHub()
	s.host.Close()
	if s.applied != nil && !s.isResumed {
		_ = os.Remove(p.State(config.AppliedFile)) // it may not have been written yet
	}
	if wasRunning {
		return nil
	}
	return pane.Clean(p)
}

// load reads what earlier supervisors have stored.
func (s *supervisor) load() (err error) {
	p := s.host.Project
	if s.tokens, err = loadTokens(p.State("secret")); err != nil {
		return err
	}
	if s.roster, err = loadRoster(p.State(rosterFile)); err != nil {
		return err
	}
	if s.router, err = router.Open(s.store, s.routerTeam(s.members()), time.Now); err != nil {
		return err
	}
	s.tasks, err = newTasks(s)
	return err
}

// start adopts or launches every agent.
func (s *supervisor) start(options Options) error {
	if err := s.load(); err != nil {
		return err
	}
	s.withholdAtStart(options.UsesForge)
	s.tasks.requireSetupIfStopped()
	members := s.members()
	// Check the repository and the base before any agent is adopted or launched.
	first := s.newChange()
	if err := s.tasks.chooseBase(s.changesCtx, first); err != nil {
		return err
	}
	if err := s.openHub(options.Version); err != nil {
		return err
	}
	localMembers := slices.DeleteFunc(slices.Clone(members), func(member types.AgentConfig) bool { return member.Node != "" })
	if err := s.host.Sweep(localMembers); err != nil {
		return err
	}
	if err := s.relocateWorktrees(members); err != nil {
		return err
	}
	if err := s.prepare(s.changesCtx, first); err != nil {
		first.rollBack()
		return err
	}
	s.saveApplied(first.applied)
	s.apply(first)
	s.tasks.followOpenBases()
	for _, d := range s.roster.Drafters {
		go s.watchDrafter(d)
	}
	s.notifyStrayStates()
	if err := s.pauseIfCopied(); err != nil {
		return err
	}
	return s.setHubReady()
}

// serve runs the API and the loop until the team has stopped, and then cleans up.
func (s *supervisor) serve(ctx context.Context, listener net.Listener) error {
	watching, stopWatching := context.WithCancel(context.Background())
	defer stopWatching()
	saves, err := config.Watch(watching, s.config.Path)
	if err != nil {
		s.notify(types.CauseOther, "", fmt.Sprintf("%v; changes to the team file need `crux reload`", err))
	} else {
		go s.handleSaves(saves)
	}
	server := &http.Server{Handler: s.handler(), ReadHeaderTimeout: time.Minute}
	go func() {
		if s.isResumed {
			s.catchUpWithSaves() // before serving, so that the first status lists the pending changes
		}
		_ = server.Serve(listener) // it ends at Shutdown
	}()
	log.Printf("supervising %s as process %d", s.config.Project.Name, os.Getpid())

	s.notifier = notify.Start(s.host.Tmux.Announce)
	go s.prune(watching)
	stateErr := s.loop(ctx)
	s.awake.Set(false)
	s.notifier.Close()
	close(s.stopped)
	s.changeMu.Lock() // so that no change writes a file after the clean-up
	s.tasks.close()
	s.closeHub()
	s.host.Close()
	_ = listener.Close() // an open one would recreate the runtime folder; calls in progress continue
	s.failures = append(s.failures, stateErr, s.cleanUp(stateErr != nil, context.Cause(ctx)))
	s.changeMu.Unlock()
	close(s.finished)

	shutdownCtx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(shutdownCtx) // only a client that does not read delays it
	log.Print("stopped")
	return errors.Join(s.failures...)
}

// cleanUp removes what must not outlive this supervisor. That depends on why it ends.
func (s *supervisor) cleanUp(hasLostState bool, cause error) error {
	p := s.host.Project
	switch {
	case hasLostState && s.lock.IsProjectDeleted(): // no `crux down` could find the agents later
		return pane.Clean(p)
	case hasLostState: // as after a crash, the next supervisor adopts the agents
		return nil
	case errors.Is(cause, proc.ErrTerminated):
		return errors.Join(s.applied.MarkTerminated(p.State(config.AppliedFile)), pane.Clean(p))
	}
	return clean(p)
}

// clean is the end of `crux down`. It ends the agents, and removes the files that only a running team needs.
func clean(p project.Project) error {
	return errors.Join(removeRunState(p), pane.Clean(p))
}
