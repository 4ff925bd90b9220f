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
	// unmatchedWait is for a first prompt, and for a still screen that nothing matches.
	unmatchedWait = 5 * time.Second
	// fullScreenWait replaces it for the large programs that adapters drive.
	fullScreenWait = 30 * time.Second
	turnWait       = 2 * time.Minute
)

// glance is the time between looks. The runner reports no screens, only states.
const glance = 50 * time.Millisecond

// watch delivers the message at the first prompt, and returns the verdict.
func (t *trial) watch(ctx context.Context) error {
	ticker := time.NewTicker(glance)
	defer ticker.Stop()
	for {
		var over bool
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			over, err = t.tick(ctx)
		case event := <-t.events:
			switch event := event.(type) {
			case runner.Status:
				t.status = event
				over, err = t.hearStatus(ctx)
			case runner.Report:
				over, err = t.hearReport(ctx, event)
			}
		}
		if over || err != nil {
			return err
		}
	}
}

func (t *trial) tick(ctx context.Context) (over bool, err error) {
	t.inspect(ctx)
	if waited := t.overdue(); waited > 0 {
		return true, errors.Join(t.record(StageEnd), t.timedOut(waited))
	}
	return false, t.recordWork()
}

// overdue returns the wait that has run out, or 0.
func (t *trial) overdue() time.Duration {
	since, wait := t.began, unmatchedWait
	if t.Plugin.Traits.FullScreen {
		wait = fullScreenWait
	}
	switch {
	case t.Timeout > 0:
		wait = t.Timeout
	case t.sent.IsZero():
	case time.Since(t.sent) < turnWait && (t.last.Seen.State == types.StateUnknown || t.last.Seen.Draft):
		since = t.changed
	default:
		since = t.sent
		wait = turnWait
	}
	if time.Since(since) < wait {
		return 0
	}
	return wait
}

func (t *trial) hearStatus(ctx context.Context) (over bool, err error) {
	switch {
	case t.status.State == types.StateExited:
		// The rest is advice for a member of a team.
		how, _, _ := strings.Cut(t.status.Detail, " (restart is ")
		when := "before it showed its prompt"
		if !t.sent.IsZero() {
			when = "during the turn"
		}
		return true, fmt.Errorf("%s ended %s: %s", t.result.Program, when, how)
	case t.status.State == types.StateBlocked:
		t.inspect(ctx)
		return true, errors.Join(t.record(StageEnd), t.blocked())
	case t.status.Obstacle != "" || t.pending:
		return false, nil
	}
	if t.sent.IsZero() {
		t.inspect(ctx)
		if err := t.record(StagePrompt); err != nil || t.Text == "" {
			return true, err
		}
		t.sent = time.Now()
	}
	t.pending = true
	t.changed = time.Now()
	t.attempts = t.attempts + 1
	t.runner.Deliver(runner.Job{Attempt: t.attempts, Message: types.Message{
		ID: "m1", From: types.User, To: t.Agent.Name, Agent: t.Agent.Name, Type: types.TypeTask, Priority: types.PriorityNormal, Text: t.Text,
	}})
	return false, nil
}

func (t *trial) hearReport(ctx context.Context, report runner.Report) (over bool, err error) {
	switch report.Result {
	case runner.Taken, runner.Died: // the status that follows a death says more
		return false, nil
	case runner.Returned:
		t.pending = false // the next status says when to try again
		return false, nil
	}
	t.inspect(ctx)
	t.result.Reply = report.Reply
	t.status.State = t.last.Seen.State
	return true, errors.Join(t.record(StageEnd), verdict(report))
}

// inspect keeps the look before if there is no pane, or tmux is slow to start.
func (t *trial) inspect(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	look, err := t.runner.Inspect(ctx)
	if err != nil {
		return
	}
	if look.Screen.Text() != t.last.Screen.Text() {
		t.changed = time.Now()
	}
	t.last = look
}
