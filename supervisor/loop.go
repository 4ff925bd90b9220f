package supervisor

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

const (
	// stopTimeout is how long runners get to stop, before tmux is taken from under them.
	stopTimeout = 8 * time.Second
	// maxSleep bounds a wait for the wall clock, as timers stand still during sleep.
	maxSleep        = 5 * time.Second
	storeRetryDelay = time.Second
)

// step is one piece of work for the loop.
type step struct {
	// stage runs in the loop, and may stage changes in the router.
	stage func()
	// done, if set, gets the result of the commit that follows.
	done chan<- error
	// retry has the step staged again until a commit succeeds.
	retry bool
	// stored, if set, runs in the loop once a commit has succeeded.
	onStored func()
}

// waiter is released after the first commit at which ready holds.
type waiter struct {
	ctx     context.Context
	ready   func() bool
	release chan struct{}
}

// loop runs until the team has stopped. It gives up if the state is taken from under it,
// since it could then accept messages, but neither keep nor deliver them.
func (s *supervisor) loop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	cancelled := ctx.Done()
	for !s.isStopping || len(s.agents) > 0 || s.hub != nil && s.hub.HasPendingStops() {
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
		// All that has come in meanwhile shares one synced commit.
		for range len(s.inbox) {
			steps = append(steps, <-s.inbox...)
		}
		s.runSteps(steps)
		timer.Reset(s.nextWake())
	}
	return nil
}

// runSteps stages steps, commits them, and only then acts and answers.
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
	if err != nil || len(events) > 0 {
		s.storeErr = err
	}
	if err == nil {
		s.unsaved = nil
	}
	s.tasks.afterCommit(err)
	for _, order := range orders {
		switch a := s.find(order.Agent); {
		case order.Recall != nil:
			s.recall(*order.Recall)
		case a != nil && order.Deliver != nil:
			a.runner.Deliver(*order.Deliver)
		case a != nil:
			a.runner.Cancel(order.Cancel)
		}
	}
	for _, event := range events {
		if event.Kind == types.EventNotice {
			s.announce(event)
		}
	}
	for _, next := range steps {
		if err != nil && next.retry {
			s.unsaved = append(s.unsaved, next)
		}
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
	s.waiters = slices.DeleteFunc(s.waiters, func(w waiter) bool {
		if w.ctx.Err() == nil && !w.ready() {
			return false
		}
		close(w.release)
		return true
	})
}

// nextWake returns how long the loop may sleep with nothing to do.
func (s *supervisor) nextWake() (wait time.Duration) {
	if s.storeErr != nil {
		return storeRetryDelay
	}
	times := []time.Time{s.idleAt, s.tasks.board.NextWake()}
	for _, a := range s.agents {
		if !a.parkedUntil.IsZero() {
			times = append(times, a.parkedUntil)
		}
	}
	wait = maxSleep // a trial of an account or a budget's day can end, and the state can go
	for _, at := range times {
		if !at.IsZero() {
			wait = min(wait, max(time.Until(at), time.Millisecond))
		}
	}
	return wait
}

// stop begins the end of the team. The router keeps its members, and so their queues.
func (s *supervisor) stop() {
	if !s.isStopping {
		s.isStopping = true
		s.cancelChanges()
		time.AfterFunc(stopTimeout, s.host.Tmux.Close)
		for _, a := range s.agents {
			s.stopRunner(a, "crux down")
		}
	}
}

// post gives the loop steps that belong in one commit.
func (s *supervisor) post(steps ...step) {
	select {
	case s.inbox <- steps:
	case <-s.stopped:
	}
}

// submit runs work in the loop. It returns work's error, and then the commit's.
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

// commit runs work in the loop, and succeeds once what it staged is on disk.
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

// await returns once ready holds. ready runs in the loop, and sees only what is
// stored. After an error it may still run, so what it sets must not be read.
func (s *supervisor) await(ctx context.Context, ready func() bool) error {
	release := make(chan struct{})
	if err, _ := s.submit(func() error {
		s.waiters = append(s.waiters, waiter{ctx, ready, release})
		return nil
	}); err != nil {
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

// read returns what get finds once it reports that it is ready.
func read[T any](ctx context.Context, s *supervisor, get func() (T, bool)) (T, error) {
	var value, none T
	if err := s.await(ctx, func() (ready bool) {
		value, ready = get()
		return ready
	}); err != nil {
		return none, err
	}
	return value, nil
}
