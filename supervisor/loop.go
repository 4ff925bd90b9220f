package supervisor

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"crux/internal/api"
	"crux/internal/router"
	"crux/pkg/types"
)

const (
	// maxSleep is the loop's longest sleep. Timers stand still while the machine is suspended, and
	// no event tells of midnight, of the end of a test of an account's limit, or of a deleted state.
	maxSleep        = 5 * time.Second
	storeRetryDelay = time.Second
)

// step is one piece of work for the loop.
type step struct {
	// stage runs in the loop, and may stage changes in the router.
	stage func()
	// done, if set, gets the result of the commit that follows.
	done chan<- error
	// retry makes the loop stage this step again until a commit succeeds.
	retry bool
	// onStored, if set, runs in the loop once a commit has succeeded.
	onStored func()
}

// waiter is a call to await. It is released after the first commit at which ready returns true.
type waiter struct {
	ctx     context.Context
	ready   func() bool
	release chan struct{}
}

// loop runs until the team has stopped. It fails if the state folder is moved or deleted,
// since it could then accept messages, but neither store nor deliver them.
func (s *supervisor) loop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	cancelled := ctx.Done()
	for !s.hasStopped() {
		steps := s.unsaved
		s.unsaved = nil
		select {
		case next := <-s.inbox:
			steps = append(steps, next...)
		case <-cancelled:
			cancelled = nil
			s.stop()
		case <-timer.C:
		}
		if err := s.lock.Check(); err != nil {
			return err
		}
		// All the steps that have arrived meanwhile share one synced commit.
		for range len(s.inbox) {
			steps = append(steps, <-s.inbox...)
		}
		s.runSteps(steps)
		timer.Reset(s.nextWake())
	}
	return nil
}

// hasStopped reports that the team was told to stop, and that no agent, teardown or node is left to wait for.
func (s *supervisor) hasStopped() bool {
	return s.isStopping && len(s.agents) == 0 && s.tasks.teardowns.hasFinalEnded && (s.hub == nil || !s.hub.HasPendingStops())
}

// runSteps stages the steps, commits them, and only then acts on the result and answers the callers.
func (s *supervisor) runSteps(steps []step) {
	for _, next := range steps {
		next.stage()
	}
	s.tasks.beforeCommit()
	s.showStates()
	s.checkNewDay()
	s.checkIdle()
	orders, events, err := s.router.Commit()
	if err != nil && s.storeErr == nil {
		log.Print(err)
	}
	if err != nil || len(events) > 0 { // a commit with nothing to write says nothing about the store
		s.storeErr = err
	}
	if err == nil {
		s.unsaved = nil
	} else {
		// These go before what logWithRetry has added in this pass, to keep the events in order.
		retries := slices.DeleteFunc(slices.Clone(steps), func(next step) bool { return !next.retry })
		s.unsaved = append(retries, s.unsaved...)
	}
	s.tasks.afterCommit(err)
	for _, order := range orders {
		s.sendOrder(order)
	}
	for _, event := range events {
		if event.Kind == types.EventNotice {
			s.announce(event)
		}
	}
	for _, next := range steps {
		if err == nil && next.onStored != nil {
			next.onStored()
		}
		if next.done != nil {
			next.done <- err
		}
	}
	if len(events) > 0 {
		s.version++
	}
	s.releaseWaiters()
}

// sendOrder passes an order of the router to the agent's runner, or to the hub.
func (s *supervisor) sendOrder(order router.Order) {
	if order.Recall != nil {
		s.recall(*order.Recall)
		return
	}
	a := s.find(order.Agent)
	if a == nil {
		return
	}
	switch order.Verb {
	case router.Deliver:
		a.runner.Deliver(*order.Job)
	case router.Cancel:
		a.runner.Cancel(order.Message)
	case router.Interrupt:
		a.runner.Interrupt()
	case router.Restart, router.RestartFresh:
		a.runner.Restart(order.Verb == router.RestartFresh)
	}
}

func (s *supervisor) releaseWaiters() {
	s.waiters = slices.DeleteFunc(s.waiters, func(w waiter) bool {
		if w.ctx.Err() == nil && !w.ready() {
			return false
		}
		close(w.release)
		return true
	})
}

// nextWake returns how long the loop may sleep with nothing to do.
func (s *supervisor) nextWake() time.Duration {
	if s.storeErr != nil {
		return storeRetryDelay
	}
	times := []time.Time{s.idleAt, s.tasks.board.NextWake()}
	for _, a := range s.agents {
		if !a.parkedUntil.IsZero() {
			times = append(times, a.parkedUntil)
		}
	}
	wait := maxSleep
	for _, at := range times {
		if !at.IsZero() {
			wait = min(wait, max(time.Until(at), time.Millisecond))
		}
	}
	return wait
}

// stop tells every agent to stop. The router keeps its members, so their queues survive.
func (s *supervisor) stop() {
	if s.isStopping {
		return
	}
	s.isStopping = true
	s.cancelChanges()
	s.host.CloseAfterTimeout()
	for _, a := range s.agents {
		s.stopRunner(a, "crux down")
	}
}

// post hands the loop steps that belong in one commit. It does not wait for them.
func (s *supervisor) post(steps ...step) {
	select {
	case s.inbox <- steps:
	case <-s.stopped:
	}
}

// submit runs work in the loop. It returns work's error and that of the following commit.
func (s *supervisor) submit(work func() error) (err, commitErr error) {
	done := make(chan error, 1)
	select {
	case s.inbox <- []step{{stage: func() { err = work() }, done: done}}:
	case <-s.stopped:
		return api.ErrNoSupervisor, nil
	}
	select {
	case commitErr = <-done:
	case <-s.stopped:
		if len(done) == 0 {
			return api.ErrNoSupervisor, nil
		}
		commitErr = <-done
	}
	return err, commitErr
}

// inLoop runs work in the loop and returns its error. It is for work that need not be stored.
func (s *supervisor) inLoop(work func() error) error {
	err, _ := s.submit(work)
	return err
}

// commit runs work in the loop, and succeeds once what work staged is on disk.
func (s *supervisor) commit(work func() error) error {
	err, commitErr := s.submit(func() error {
		if s.isStopping {
			return api.ErrNoSupervisor
		}
		return work()
	})
	if err == nil && commitErr != nil {
		return fmt.Errorf("refused, as it could not be stored: %w; if the disk is full, free some space and try again", commitErr)
	}
	return err
}

// await returns once ready returns true. ready runs in the loop after each commit, so it sees only
// what is stored. If await fails, ready may still run, so the caller must not read what it sets.
func (s *supervisor) await(ctx context.Context, ready func() bool) error {
	release := make(chan struct{})
	err := s.inLoop(func() error {
		s.waiters = append(s.waiters, waiter{ctx, ready, release})
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case <-release:
	case <-ctx.Done():
	case <-s.stopped:
		select {
		case <-release:
		default:
			return api.ErrNoSupervisor
		}
	}
	return ctx.Err()
}

// read is await for a value: it returns get's first result that comes with true.
func read[T any](ctx context.Context, s *supervisor, get func() (T, bool)) (T, error) {
	var value, none T
	err := s.await(ctx, func() (ready bool) {
		value, ready = get()
		return ready
	})
	if err != nil {
		return none, err
	}
	return value, nil
}
