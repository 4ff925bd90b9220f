package try

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// The waits of a trial that was given no timeout.
const (
	// promptTimeout is for a first prompt, and for a still screen that nothing matches.
	promptTimeout = 5 * time.Second
	// fullScreenPromptTimeout replaces it for the large programs that adapters drive.
	fullScreenPromptTimeout = 30 * time.Second
	turnTimeout             = 2 * time.Minute
)

// pollInterval is the time between looks. The runner reports no screens, only states.
const pollInterval = 50 * time.Millisecond

// loop delivers the message at the first prompt, and returns the verdict.
func (s *session) loop(ctx context.Context) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		var done bool
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			done, err = s.handleTick(ctx)
		case event := <-s.events:
			switch event := event.(type) {
			case runner.Status:
				s.status = event
				done, err = s.handleStatus(ctx)
			case runner.Report:
				done, err = s.handleReport(ctx, event)
			}
		}
		if done || err != nil {
			return err
		}
	}
}

func (s *session) handleTick(ctx context.Context) (done bool, err error) {
	s.inspect(ctx)
	if waited := s.expiredTimeout(); waited > 0 {
		return true, errors.Join(s.record(StageEnd), s.timeoutError(waited))
	}
	return false, s.recordWork()
}

// expiredTimeout returns the wait that has run out, or 0.
func (s *session) expiredTimeout() time.Duration {
	since, wait := s.startedAt, promptTimeout
	if s.Plugin.Traits.FullScreen {
		wait = fullScreenPromptTimeout
	}
	switch {
	case s.Timeout > 0:
		wait = s.Timeout
	case s.sentAt.IsZero():
	case time.Since(s.sentAt) < turnTimeout && (s.last.Seen.State == types.StateUnknown || s.last.Seen.Draft):
		since = s.screenChangedAt
	default:
		since = s.sentAt
		wait = turnTimeout
	}
	if time.Since(since) < wait {
		return 0
	}
	return wait
}

func (s *session) handleStatus(ctx context.Context) (done bool, err error) {
	switch {
	case s.status.State == types.StateExited:
		// The rest is advice for a member of a team.
		how, _, _ := strings.Cut(s.status.Detail, " (restart is ")
		when := "before it showed its prompt"
		if !s.sentAt.IsZero() {
			when = "during the turn"
		}
		return true, fmt.Errorf("%s ended %s: %s", s.result.Program, when, how)
	case s.status.State == types.StateBlocked:
		s.inspect(ctx)
		return true, errors.Join(s.record(StageEnd), s.blockedError())
	case s.status.Obstacle != "" || s.isDelivering:
		return false, nil
	}
	if s.sentAt.IsZero() {
		s.inspect(ctx)
		if err := s.record(StagePrompt); err != nil || s.Text == "" {
			return true, err
		}
		s.sentAt = time.Now()
	}
	s.isDelivering = true
	s.screenChangedAt = time.Now()
	s.attempts = s.attempts + 1
	s.runner.Deliver(runner.Job{Attempt: s.attempts, Message: types.Message{
		ID: "m1", From: types.User, To: s.Agent.Name, Agent: s.Agent.Name, Type: types.TypeTask, Priority: types.PriorityNormal, Text: s.Text,
	}})
	return false, nil
}

func (s *session) handleReport(ctx context.Context, report runner.Report) (done bool, err error) {
	switch report.Result {
	case runner.Taken, runner.Died: // the status that follows a death says more
		return false, nil
	case runner.Returned:
		s.isDelivering = false // the next status says when to try again
		return false, nil
	}
	s.inspect(ctx)
	s.result.Reply = report.Reply
	s.status.State = s.last.Seen.State
	return true, errors.Join(s.record(StageEnd), turnError(report))
}

// inspect keeps the look before if there is no pane, or tmux is slow to start.
func (s *session) inspect(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	look, err := s.runner.Inspect(ctx)
	if err != nil {
		return
	}
	if look.Screen.Text() != s.last.Screen.Text() {
		s.screenChangedAt = time.Now()
	}
	s.last = look
}
