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

	// firstLimitWait is for a runner that names no backoff.
	firstLimitWait   = 30 * time.Second
	longestLimitWait = 2 * time.Hour
	// A network is tried sooner and more often than a limit, for about as long.
	firstNetworkWait   = 2 * time.Second
	longestNetworkWait = 5 * time.Minute
	networkAttempts    = 6 // for each of max_attempts
)

// proofOfDelivery are the results that only an agent which took a message can give.
var proofOfDelivery = []runner.Result{runner.Taken, runner.Interrupted, runner.Answered, runner.Limited, runner.Unreachable}

// report applies a runner's news. News of an attempt that has ended is ignored,
// so a runner may repeat itself after a crash.
func (b *board) report(agent string, report runner.Report, now time.Time) {
	m := cmp.Or(b.open[report.ID], b.recalled[report.ID])
	by := b.members[agent]
	if m == nil || by == nil && !m.Recalled || m.Agent != agent || m.Attempt != report.Attempt || m.Status == types.StatusQueued {
		return
	}
	if m.Status == types.StatusDelivering && slices.Contains(proofOfDelivery, report.Result) {
		m.Error = ""
		b.move(m, types.StatusDelivered, now)
	}
	if report.Result == runner.Taken || (m.Corrected || m.Recalled) && report.Result == runner.Interrupted {
		return
	}
	if m.Recalled {
		b.reportRecalled(m, report, now)
		return
	}
	// A node repeats its word that it has stopped the turn, and the correction still ends the message.
	if m.Corrected && m.Node != "" && report.Result != runner.Answered {
		return
	}
	b.weigh(by, report, now)
	b.conclude(m, by, report, now)
}

// conclude gives a message the fate that a report says.
func (b *board) conclude(m *store.Message, by *member, report runner.Report, now time.Time) {
	m.Reply = report.Reply
	switch report.Result {
	case runner.Answered:
		owedBefore := len(b.owed)
		b.end(m, types.StatusDone, "", now)
		b.route(m, by, b.owed[owedBefore:], now)
	case runner.Failed, runner.Died:
		b.end(m, types.StatusFailed, report.Error, now)
	case runner.Unconfirmed:
		b.end(m, types.StatusUnconfirmed, report.Error, now)
		b.notice(types.CauseOther, by.name, m.ID, fmt.Sprintf("%s may not have arrived: %s; `crux retry %[1]s` sends it again", m.ID, report.Error), now)
	case runner.Returned:
		b.requeue(m, now)
	case runner.Limited, runner.Unreachable:
		b.tryAgain(m, report, now)
	default:
		m.Reply = ""
	}
}

func (b *board) tryAgain(m *store.Message, report runner.Report, now time.Time) {
	attempts := &m.Limited
	limit := b.team.Limits.MaxAttempts
	if report.Result == runner.Unreachable {
		attempts = &m.Unreachable
		limit = limit * networkAttempts
	}
	*attempts++
	if *attempts >= limit {
		b.end(m, types.StatusFailed, fmt.Sprintf("gave up after %d attempts: %s", *attempts, report.Error), now)
		return
	}
	m.Previous = m.Agent
	m.Error = report.Error
	m.Reply = ""
	b.requeue(m, now)
}

// weigh changes a member's standing by how its turn ended.
func (b *board) weigh(by *member, report runner.Report, now time.Time) {
	before := by.Standing
	by.Interrupted = report.Result == runner.Interrupted
	if by.Interrupted && !before.Interrupted {
		b.notice(types.CauseHeld, by.name, report.ID, waits.Interrupted(by.name, by.interruptedID(), false).String(), now)
	}
	switch report.Result {
	case runner.Answered:
		// A turn that began before a teammate met the limit says nothing about it.
		by.Outages = 0
		if !by.Until.After(now) || report.ID == "" {
			b.unpark(by)
		}
		if by.Failures < maxFailures {
			by.Failures = 0
		}
		by.TooLong = false // a person has cleared or compacted it
	case runner.Failed:
		by.Limits = 0
		by.Outages = 0
		switch {
		case report.TooLong && !by.TooLong:
			by.TooLong = true
			b.notice(types.CauseHeld, by.name, report.ID, waits.ContextFull(by.name).String(), now)
		case report.TooLong || report.ID == "": // held already, or a person's own turn
		default:
			by.Failures++
			if by.Failures == maxFailures {
				b.notice(types.CauseHeld, by.name, report.ID, waits.Failing(by.name, maxFailures).String(), now)
			}
		}
	case runner.Limited:
		by.Outages = 0
		by.park(report, &by.Limits, cmp.Or(report.Backoff, firstLimitWait), longestLimitWait, now)
		b.share(by)
	case runner.Unreachable:
		by.park(report, &by.Outages, firstNetworkWait, longestNetworkWait, now)
	}
	if by.Standing != before {
		b.keep(by)
	}
}

// park holds a member until the time that it named, or else for a wait that
// doubles with streak.
func (m *member) park(report runner.Report, streak *int, first, longest time.Duration, now time.Time) {
	until := report.Until
	if !until.After(now) {
		if m.Until.After(now) {
			return // a person's turn, or the same one reported for its message
		}
		until = now.Add(min(first<<min(*streak, 16), max(longest, first)))
		*streak++
	}
	// Round drops the monotonic reading, which stands still while the machine sleeps.
	m.Until = until.Round(0)
	m.Reason = report.Error
}

// ownTurn logs a turn that a person typed. It fires no route.
func (b *board) ownTurn(agent string, turn runner.OwnTurn, now time.Time) {
	by := b.members[agent]
	if by == nil {
		return
	}
	b.weigh(by, turn.Report, now)
	if turn.Prompt == "" {
		return
	}
	status := types.StatusFailed
	switch turn.Result {
	case runner.Answered:
		status = types.StatusDone
	case runner.Interrupted:
		status = types.StatusCancelled
	}
	b.add(&store.Message{
		Message: types.Message{
			From: types.User, To: agent, Agent: agent, Type: types.TypeTask, Priority: types.PriorityNormal,
			Status: status, Text: turn.Prompt, Reply: turn.Reply, Error: turn.Error,
		},
		Routing: store.Routing{Queue: store.Queue{Name: agent}}, Key: turn.Key,
	}, now)
}
