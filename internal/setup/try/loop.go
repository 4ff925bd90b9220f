package try

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// The timeouts that apply if Options.Timeout is zero.
const (
	// promptTimeout is for the first prompt, and for an unchanging screen that nothing matches.
	promptTimeout = 5 * time.Second
	// fullScreenPromptTimeout replaces it for full-screen agents, which are slow to start.
	fullScreenPromptTimeout = 30 * time.Second
	turnTimeout             = 2 * time.Minute
)

// pollInterval is the time between captures of the screen. The runner's events have only states.
const pollInterval = 50 * time.Millisecond

// loop delivers the message at the first prompt, and returns when the turn has ended or failed.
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
		case event := <-s.runner.Events:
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
	waited := s.expiredTimeout()
	if waited > 0 {
		return true, errors.Join(s.record(StageEnd), s.timeoutError(waited))
	}
	return false, s.recordWork()
}

// expiredTimeout returns the timeout that has expired, or 0 if none has.
func (s *session) expiredTimeout() time.Duration {
	since := s.startedAt
	timeout := promptTimeout
	if s.Plugin.Traits.FullScreen {
		timeout = fullScreenPromptTimeout
	}
	isUnmatched := s.last.Seen.State == types.StateUnknown || s.last.Seen.Draft
	switch {
	case s.Timeout > 0:
		timeout = s.Timeout
	case s.sentAt.IsZero(): // still waiting for the first prompt
	case isUnmatched && time.Since(s.sentAt) < turnTimeout:
		since = s.screenChangedAt
	default:
		since = s.sentAt
		timeout = turnTimeout
	}
	if time.Since(since) < timeout {
		return 0
	}
	return timeout
}

func (s *session) handleStatus(ctx context.Context) (done bool, err error) {
	switch {
	case s.status.State == types.StateExited:
		when := "before it showed its prompt"
		if !s.sentAt.IsZero() {
			when = "during the turn"
		}
		return true, fmt.Errorf("%s ended %s: %s", s.result.Program, when, s.status.Exit)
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
	s.attempts++
	s.runner.Deliver(runner.Job{Attempt: s.attempts, Message: types.Message{
		ID: "m1", From: types.User, To: s.Agent.Name, Agent: s.Agent.Name,
		Type: types.TypeTask, Priority: types.PriorityNormal, Text: s.Text,
	}})
	return false, nil
}

func (s *session) handleReport(ctx context.Context, report runner.Report) (done bool, err error) {
	switch report.Result {
	case runner.Taken, runner.Died, runner.Killed: // after an exit, the next status has the details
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

// inspect captures the screen. It keeps the previous capture if there is no pane, or if
// tmux is slow to start.
func (s *session) inspect(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	inspection, err := s.runner.Inspect(ctx)
	if err != nil {
		return
	}
	if inspection.Screen.Text() != s.last.Screen.Text() {
		s.screenChangedAt = time.Now()
	}
	s.last = inspection
}
