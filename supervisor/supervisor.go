// Package supervisor keeps a team running: it starts a runner for each agent,
// passes what they report to the router and the router's orders back, and
// serves the API.
//
// One goroutine owns all of its state, and takes requests as messages.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"crux/internal/api"
	"crux/internal/cluster/hub"
	"crux/internal/config"
	"crux/internal/notify"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/router"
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
	// Version is that of crux, for nodes to know.
	Version string
}

type supervisor struct {
	lock   *project.Lock
	host   pane.Host
	store  *store.Store
	router *router.Router
	tasks  *tasks
	tokens tokens
	// hub is nil for a team on one machine. hubConfig is what it was started with.
	hub       *hub.Hub
	hubConfig config.Hub

	// config is that of the lineup. resumed says that an earlier supervisor had applied it.
	teamState
	config    *config.Config
	isResumed bool
	// pending and problems describe the saved file where it differs from config.
	pending, problems []string
	// changeMu is held, outside the loop, while the team changes. It guards watch, this
	// process's environment and the lineup's files. A change is given up when running ends.
	changeMu         sync.Mutex
	appliesEverySave bool
	changesCtx       context.Context
	cancelChanges    context.CancelFunc
	// environ holds the variables of every `crux up`, oldest first. Running agents
	// still have the old secrets, and a notification may need an old variable.
	environ []string
	// agents holds the members in the team's order, then those that are leaving.
	agents []*agent

	inbox chan []step
	// unsaved are steps to stage again, unless a commit succeeds first.
	unsaved  []step
	storeErr error
	waiters  []waiter
	notices  []types.Event
	version  uint64
	// agentWaits holds what agents are waiting for now, to tell a deadlock.
	agentWaits map[*agentWait]bool
	// spent holds the budgets that are spent, by agent or "" for the team's, as of spentDay.
	spent    map[string]string
	spentDay time.Time
	// unpriced holds the models of whose lack of a price a person has been told.
	unpriced []string
	// totals holds the tokens that budgets count: true has those of spentDay, and false all.
	totals   map[bool][]store.Use
	notifier *notify.Notifier
	// idleAt is when the team will have been idle for long enough to say so.
	idleAt    time.Time
	isWorking bool
	awake     proc.Awake

	isStopping bool
	// stopped is closed when the loop has ended, and finished when all is cleaned up.
	stopped, finished chan struct{}
	failures          []error
}

// Run supervises a team until `crux down` or the end of ctx, and then stops it.
// It fails with project.ErrLocked if the team has a supervisor already.
func Run(ctx context.Context, options Options) error {
	setEnvironment(os.Environ())
	proc.KeepMarkBack()
	p := project.Project(config.Root(options.Config))
	if err := checkFirstStart(ctx, p, options); err != nil {
		return err
	}
	lock, err := pane.Claim(p)
	if err != nil {
		return err
	}
	defer lock.Close()
	s := newSupervisor(lock)
	s.appliesEverySave = options.Watch
	defer s.cancelChanges()
	foundAgents := tmux.Running(p.TmuxSocket())
	var listener net.Listener
	if err = s.open(p, options.Config); err == nil {
		listener, err = api.Listen(p)
	}
	if s.store != nil {
		defer s.store.Close()
	}
	if err == nil {
		err = s.start(options.Version)
	}
	if err != nil {
		if listener != nil {
			_ = listener.Close() // nothing has been served
		}
		return errors.Join(err, s.undoStart(p, foundAgents))
	}
	return s.serve(ctx, listener)
}

func newSupervisor(lock *project.Lock) *supervisor {
	s := &supervisor{lock: lock, environ: os.Environ(), inbox: make(chan []step, 1024), stopped: make(chan struct{}), finished: make(chan struct{}), version: 1, agentWaits: map[*agentWait]bool{}}
	s.changesCtx, s.cancelChanges = context.WithCancel(context.Background())
	return s
}

// open finds out what to run, and opens the store.
func (s *supervisor) open(p project.Project, path string) (err error) {
	if err := s.resumeOrApply(p, path); err != nil {
		return err
	}
	if s.store, err = store.Open(p.State(store.File)); err != nil {
		return err
	}
	s.host, err = pane.NewHost(p, s.config.Project.Name)
	return err
}

// undoStart undoes a start that has failed. What a crash had left stays, for the next start.
func (s *supervisor) undoStart(p project.Project, foundAgents bool) error {
	close(s.stopped)
	s.closeHub()
	if s.host.Tmux != nil {
		s.host.Tmux.Close()
	}
	if s.applied != nil && !s.isResumed {
		_ = os.Remove(p.State(config.AppliedFile)) // it may not have come that far
	}
	if foundAgents {
		return nil
	}
	return pane.Clean(p)
}

// load resumes from the store.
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
func (s *supervisor) start(version string) error {
	if err := s.load(); err != nil {
		return err
	}
	members := s.members()
	// All that git may refuse comes before anything is adopted or launched.
	first := s.newChange()
	if err := s.tasks.chooseBase(s.changesCtx, first); err != nil {
		return err
	}
	if err := s.openHub(version); err != nil {
		return err
	}
	var names []string
	for _, member := range members {
		if member.Node == "" {
			names = append(names, member.Name)
			s.host.Tmux.Withhold(member.Unset...) // before Sweep starts tmux
		}
	}
	if err := pane.Sweep(s.host, names); err != nil {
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
	s.notifyStrayStates()
	if err := s.pauseIfCopied(); err != nil {
		return err
	}
	return s.setHubReady()
}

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
			s.catchUpWithSaves() // first, so that no status lacks the differences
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
	s.changeMu.Lock() // so that no change stores anything after the clean-up
	s.tasks.close()
	s.closeHub()
	s.host.Tmux.Close()
	_ = listener.Close() // or it would bring the runtime folder back; calls in progress go on
	switch {
	case stateErr != nil && s.lock.ProjectDeleted(): // no `crux down` could find the agents
		s.failures = append(s.failures, stateErr, pane.Clean(s.host.Project))
	case stateErr != nil: // as after a crash, the next supervisor finds the agents
		s.failures = append(s.failures, stateErr)
	case errors.Is(context.Cause(ctx), proc.ErrTerminated):
		s.failures = append(s.failures, s.applied.Terminate(s.host.Project.State(config.AppliedFile)), pane.Clean(s.host.Project))
	default:
		s.failures = append(s.failures, clean(s.host.Project))
	}
	s.changeMu.Unlock()
	close(s.finished)

	shutdownCtx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(shutdownCtx) // only a client that does not read holds it up
	log.Print("stopped")
	return errors.Join(s.failures...)
}

// clean removes all that a team has outside its state folder, and what lasts only until `crux down`.
func clean(p project.Project) error {
	return errors.Join(removeRunState(p), pane.Clean(p))
}
