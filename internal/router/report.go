package router

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"crux/internal/runner"
	"crux/internal/store"
	"crux/internal/waits"
	"crux/pkg/types"
)

const (
	// maxFailures is how many failed turns in a row hold an agent's queue.
	maxFailures = 3

	// firstLimitDelay is the first backoff after a usage limit, if the runner suggests none.
	firstLimitDelay = 30 * time.Second
	maxLimitDelay   = 2 * time.Hour
	// A network error is retried sooner and more often than a usage limit, for about the same total time.
	firstNetworkDelay = 2 * time.Second
	maxNetworkDelay   = 5 * time.Minute
	networkAttempts   = 6 // times max_attempts
)

// proofOfDelivery lists the results that imply that the agent received the message.
var proofOfDelivery = []runner.Result{runner.Taken, runner.Interrupted, runner.Answered, runner.Limited, runner.Unreachable}

// handleReport applies a runner's report. It ignores a report on an attempt that has ended,
// so a runner may safely repeat its reports after a crash.
func (b *board) handleReport(agent string, report runner.Report, now time.Time) {
	m := cmp.Or(b.open[report.ID], b.recalled[report.ID])
	by := b.members[agent]
	if m == nil || by == nil && !m.IsRecalled {
		return
	}
	isCurrentAttempt := m.Agent == agent && m.Attempt == report.Attempt && m.Status != types.StatusQueued
	if !isCurrentAttempt {
		return
	}
	if m.Status == types.StatusDelivering && slices.Contains(proofOfDelivery, report.Result) {
		m.Error = ""
		b.setStatus(m, types.StatusDelivered, now)
	}
	interruptedByCrux := report.Result == runner.Interrupted && (m.IsCorrected || m.IsRecalled)
	if report.Result == runner.Taken || interruptedByCrux {
		return
	}
	if m.IsRecalled {
		b.handleRecallReport(m, report, now)
		return
	}
	// A node may repeat its report that it stopped the turn. Ignore that: the message ends with its correction.
	if m.IsCorrected && m.Node != "" && report.Result != runner.Answered {
		return
	}
	// A task has a bounded remedy for every failure but a plain error, so only that may hold the queue for a person.
	isRemedied := m.IsForTask && report.Result == runner.Failed && failureOf(report) != types.FailureError
	if !isRemedied {
		b.updateQueueState(by, report, now)
	}
	b.applyResult(m, by, report, now)
}

// applyResult ends or requeues a message, according to the report on it.
func (b *board) applyResult(m *store.Message, by *member, report runner.Report, now time.Time) {
	m.Reply = report.Reply
	switch report.Result {
	case runner.Answered:
		pendingBefore := len(b.pendingReplies)
		b.finish(m, types.StatusDone, "", now)
		b.route(m, by, b.pendingReplies[pendingBefore:], now)
	case runner.Failed, runner.Died, runner.Killed:
		b.fail(m, failureOf(report), report.Error, now)
	case runner.Unconfirmed:
		b.finish(m, types.StatusUnconfirmed, report.Error, now)
		if !m.IsForTask {
			text := fmt.Sprintf("%s may not have arrived: %s; `crux retry %[1]s` sends it again", m.ID, report.Error)
			b.notice(types.CauseOther, by.name, m.ID, text, now)
		}
	case runner.Returned:
		b.requeue(m, now)
	case runner.Limited, runner.Unreachable:
		b.requeueOrGiveUp(m, report, now)
	default:
		m.Reply = ""
	}
}

// failureOf returns the kind of failure of a turn that has failed or was cut off.
func failureOf(report runner.Report) types.Failure {
	switch {
	case report.Result == runner.Died || report.HasCrashed:
		return types.FailureCrash
	case report.Result == runner.Killed:
		return types.FailureStopped
	case report.IsContextFull:
		return types.FailureTooLong
	case report.IsTimedOut:
		return types.FailureTimeout
	}
	return types.FailureError
}

// requeueOrGiveUp handles an attempt that hit a usage limit or a network error.
func (b *board) requeueOrGiveUp(m *store.Message, report runner.Report, now time.Time) {
	attempts := &m.LimitedAttempts
	limit := b.team.Limits.MaxAttempts
	if report.Result == runner.Unreachable {
		attempts = &m.UnreachableAttempts
		limit *= networkAttempts
	}
	*attempts++
	if *attempts >= limit {
		b.fail(m, types.FailureAttempts, fmt.Sprintf("gave up after %d attempts: %s", *attempts, report.Error), now)
		return
	}
	m.PreviousAgent = m.Agent
	m.Error = report.Error
	m.Reply = ""
	b.requeue(m, now)
}

// updateQueueState holds, parks or releases a member's queue, according to how its turn ended.
func (b *board) updateQueueState(by *member, report runner.Report, now time.Time) {
	before := by.QueueState
	by.Interrupted = report.Result == runner.Interrupted
	if by.Interrupted && !before.Interrupted {
		b.notice(types.CauseHeld, by.name, report.ID, waits.Interrupted(by.name, by.interruptedID(), false).String(), now)
	}
	switch report.Result {
	case runner.Answered:
		by.ConsecutiveOutages = 0
		// A turn that began before a teammate hit the limit does not show that the limit has ended.
		if !by.ParkedUntil.After(now) || report.ID == "" {
			b.unparkAccount(by)
		}
		if by.ConsecutiveFailures < maxFailures {
			by.ConsecutiveFailures = 0
		}
		by.IsContextFull = false // a person has cleared or compacted the conversation
	case runner.Failed:
		by.ConsecutiveLimits = 0
		by.ConsecutiveOutages = 0
		switch {
		case report.IsContextFull && !by.IsContextFull:
			by.IsContextFull = true
			b.notice(types.CauseHeld, by.name, report.ID, waits.ContextFull(by.name).String(), now)
		case report.IsContextFull || report.ID == "": // already held, or a turn that a person typed
		default:
			by.ConsecutiveFailures++
			if by.ConsecutiveFailures == maxFailures {
				b.notice(types.CauseHeld, by.name, report.ID, waits.Failing(by.name, maxFailures).String(), now)
			}
		}
	case runner.Limited:
		by.ConsecutiveOutages = 0
		by.park(report, &by.ConsecutiveLimits, cmp.Or(report.Backoff, firstLimitDelay), maxLimitDelay, now)
		b.parkAccount(by)
	case runner.Unreachable:
		by.park(report, &by.ConsecutiveOutages, firstNetworkDelay, maxNetworkDelay, now)
	}
	if by.QueueState != before {
		b.stageMember(by)
	}
}

// park holds a member until the time that the report names. Without one, the delay starts at first
// and doubles with streak, the number of such errors in a row, up to longest.
func (m *member) park(report runner.Report, streak *int, first, longest time.Duration, now time.Time) {
	until := report.Until
	if !until.After(now) {
		if m.ParkedUntil.After(now) {
			return // already parked, by a turn that a person typed or by an earlier report on this turn
		}
		until = now.Add(min(first<<min(*streak, 16), max(longest, first)))
		*streak++
	}
	// Round drops the monotonic reading, which stands still while the machine sleeps.
	m.ParkedUntil = until.Round(0)
	m.ParkReason = report.Error
}

// logOwnTurn stores a turn that a person typed in the pane as an ended message. It fires no route.
func (b *board) logOwnTurn(agent string, turn runner.PersonTurn, now time.Time) {
	by := b.members[agent]
	if by == nil {
		return
	}
	b.updateQueueState(by, turn.Report, now)
	if turn.Prompt == "" {
		return
	}
	var status types.Status
	var failure types.Failure
	switch turn.Result {
	case runner.Answered:
		status = types.StatusDone
	case runner.Interrupted:
		status = types.StatusCancelled
	default:
		status = types.StatusFailed
		failure = failureOf(turn.Report)
	}
	b.add(&store.Message{
		Message: types.Message{
			From: types.User, To: agent, Agent: agent, Type: types.TypeTask, Priority: types.PriorityNormal,
			Status: status, Text: turn.Prompt, Reply: turn.Reply, Error: turn.Error, Failure: failure,
		},
		Routing: store.Routing{Queue: store.Queue{Name: agent}}, Key: turn.Key,
	}, now)
}
