package pane

import (
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

const (
	// hookGrace is how long an idle screen waits for the hook that ends its turn.
	// It also covers the gap between an Enter and the first sign of work.
	hookGrace = 2 * time.Second
	// transcriptGrace lets an agent without hooks finish writing its transcript.
	transcriptGrace = 500 * time.Millisecond
	maxStops        = 3
	maxDenials      = 3
	// lagPatience is how many times its usual lag an agent gets to show a turn.
	lagPatience = 6
)

// awaitEnd watches a running turn.
func (m *fullScreenMachine) awaitEnd() action {
	t, seen := m.Turn, m.obs.seen
	t.Active = t.Active || isWorking(seen) || isDialog(seen)
	switch {
	case m.mustStop():
		return m.stopTurn(m.stopKeys())
	case t.Ended != nil:
		return m.awaitIdleScreen()
	case !seen.Idle:
	case t.Active && m.restored(t.Input):
		m.conclude(outcomeInterrupted, m.wall) // the agent has put the prompt back
	case m.passed(max(m.stateSince, m.phaseSince), m.graceForReport()):
		return action{verb: collect}
	}
	return action{}
}

// mustStop reports that it is time for the interrupt key. At a prompt it could end the
// program. A second one can too, so only an agent that still shows its work gets another.
func (m *fullScreenMachine) mustStop() bool {
	t, seen := m.Turn, m.obs.seen
	again := isWorking(seen) && t.Stops < maxStops && m.passed(m.stoppedAt, hookGrace)
	unfinished := t.Ended == nil || t.Extended
	return t.Stop && !seen.Idle && unfinished && (t.Stops == 0 || again)
}

// stopKeys returns the keys that stop the agent itself or, once it has stopped, its subagents.
func (m *fullScreenMachine) stopKeys() []string {
	t := m.Turn
	if t.Extended && m.traits.BackgroundKeys != nil && (t.Ended != nil || t.Stops == 1) {
		return m.traits.BackgroundKeys
	}
	if m.InterruptKeys != nil {
		return m.InterruptKeys
	}
	return m.traits.InterruptKeys
}

// awaitIdleScreen ends a turn as its hook said, once the screen agrees. A hook of
// the user's can make a turn go on after it has answered.
func (m *fullScreenMachine) awaitIdleScreen() action {
	t, seen := m.Turn, m.obs.seen
	answered := t.Ended.Ending == types.EndAnswered
	// The hook can take half a reply for the answer, or one that was only the first.
	cutShort := seen.Ending == types.EndInterrupted && (t.Stops > 0 || t.Extended) || t.Stop && t.Extended
	switch {
	case isWorking(seen):
		// Until the hooks have run, the screen still shows the agent's own work.
		t.Drawn = t.awaitsReport() && m.wall.Sub(t.EndedAt) >= time.Second
	case isDialog(seen) && answered:
	case answered && cutShort:
		m.conclude(outcomeInterrupted, t.EndedAt)
	case answered && len(t.Awaited) > 0:
		return m.awaitBackground()
	case t.Extended:
		if m.passed(m.stateSince, hookGrace) && m.wall.Sub(t.EndedAt) >= hookGrace {
			m.conclude(*t.Ended, t.EndedAt)
		}
	case answered && isEmptyPrompt(seen) && t.Stops == 0:
		m.vouchedAt = m.now
		m.conclude(*t.Ended, t.EndedAt)
	case m.passed(m.stateSince, m.traits.Settle):
		m.conclude(*t.Ended, t.EndedAt)
	}
	return action{}
}

// graceForReport is how long an idle screen waits for the agent's own word on the turn.
func (m *fullScreenMachine) graceForReport() time.Duration {
	t := m.Turn
	switch {
	case t.Active && (t.Stops > 0 || t.Own && t.Prompt == ""):
		return m.traits.Settle // no hook will come
	case t.Active && m.Hooked && m.traits.ReportsEveryEnd:
		return max(hookGrace, m.traits.Lag) // an error that is not drawn yet can look like an interrupt
	case t.Active && m.obs.seen.Ending == types.EndInterrupted:
		return m.traits.Settle
	case t.Active && !m.Hooked:
		return transcriptGrace
	}
	return hookGrace
}

// collected ends a turn that no hook ended, by the transcript if that knows, and
// else by the screen.
func (m *fullScreenMachine) collected(recorded *plugins.Outcome, shown string) {
	t, seen := m.Turn, m.obs.seen
	outcome := plugins.Outcome{Ending: seen.Ending, Reply: shown}
	switch {
	case recorded != nil && recorded.Ending == types.EndFailed && recorded.Error == "":
		outcome = *recorded
		outcome.Error = "the agent refused the message, as it does when a prompt hook blocks one; its pane may say why"
		if seen.Ending == types.EndFailed {
			outcome.Error = seen.Detail
		}
	case recorded != nil:
		outcome = *recorded
	case !t.Active && !m.command() && !m.passed(m.phaseSince, m.patienceForTurn()):
		m.stateSince = m.now // it may not have begun: look again after another grace
		return
	case !t.Own && m.raw() && !t.Confirmed && t.Stops == 0:
		outcome.Ending = types.EndAnswered // one of the agent's own commands
	case !t.Own && !t.Active && !t.Confirmed && (m.Hooked || seen.Ending == ""):
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: "the agent's input emptied, but no turn was seen to start"})
		return
	case t.Stops > 0 || seen.Ending == "" || t.Confirmed && (seen.Draft || seen.Ending == types.EndAnswered):
		// Agents are silent on an interrupt, and may erase the turn, which leaves the
		// end of the one before on the screen. A hook would have told of an answer.
		outcome = outcomeInterrupted
	case seen.Ending != types.EndAnswered:
		outcome.Reply = ""
		outcome.Error = seen.Detail
	}
	m.conclude(outcome, m.wall)
}

// patienceForTurn is how long a turn may take to show on the screen. An agent
// can freeze for minutes over a large message, after its hook has announced it.
func (m *fullScreenMachine) patienceForTurn() time.Duration {
	t, seen := m.Turn, m.obs.seen
	if t.Confirmed && !t.Own && !t.Stop && !seen.Draft && (seen.Ending == "" || seen.Ending == types.EndAnswered) {
		return 10 * time.Minute
	}
	return lagPatience * m.traits.Lag
}

// conclude ends the turn with an outcome that was known at the given time.
func (m *fullScreenMachine) conclude(outcome plugins.Outcome, at time.Time) {
	t := m.Turn
	m.Requests = nil
	m.Woken = false
	// The dialog may be all that names the limit's end.
	_, named := plugins.ResetTime(outcome.Error, at)
	if t.Limit != "" && (outcome.Ending != types.EndLimited || !named && outcome.Wait == 0) {
		outcome = plugins.Outcome{Ending: types.EndLimited, Error: t.Limit, Forgotten: outcome.Forgotten}
	}
	stopped := outcome.Ending == types.EndInterrupted
	if stopped && m.endedByDenial() && t.ID != "" && m.job != nil && t.Denials < maxDenials {
		m.followUp()
		return
	}
	m.core.conclude(outcome, at)
	if stopped || outcome.Forgotten {
		m.withdrawn = t.Input
		m.withdrawnAt = m.now
		m.watchWithdrawn()
	}
}

// followUp tells an agent that stops at a denial to go on, so that nobody has to be there.
func (m *fullScreenMachine) followUp() {
	t := m.Turn
	m.meterTurn(m.wall)
	m.Turn = &turn{ID: t.ID, Attempt: t.Attempt, Denials: t.Denials + 1}
	m.enter(waiting)
	m.lookAt(m.now)
}
