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
	maxInterrupts   = 3
	maxDenials      = 3
	// maxLagFactor is how many times its usual lag an agent gets to show a turn.
	maxLagFactor = 6
)

// awaitEnd watches a running turn.
func (m *FullScreenMachine) awaitEnd() Action {
	t, seen := m.Turn, m.obs.Seen
	t.SawActivity = t.SawActivity || isWorking(seen) || isDialog(seen)
	switch {
	case m.shouldInterruptNow():
		return m.stopTurn(m.interruptKeys())
	case t.HookOutcome != nil:
		return m.awaitIdleScreen()
	case !seen.Idle:
	case t.SawActivity && m.isInputRestored(t.Input):
		m.endTurn(outcomeInterrupted, m.wall) // the agent has put the prompt back
	case m.hasElapsed(max(m.stateSince, m.phaseSince), m.reportGrace()):
		return Action{Kind: Collect}
	}
	return Action{}
}

// shouldInterruptNow reports that it is time for the interrupt key. At a prompt it could end the
// program. A second one can too, so only an agent that still shows its work gets another.
func (m *FullScreenMachine) shouldInterruptNow() bool {
	t, seen := m.Turn, m.obs.Seen
	again := isWorking(seen) && t.StopCount < maxInterrupts && m.hasElapsed(m.interruptedAt, hookGrace)
	unfinished := t.HookOutcome == nil || t.MayContinue
	return t.ShouldStop && !seen.Idle && unfinished && (t.StopCount == 0 || again)
}

// interruptKeys returns the keys that stop the agent itself or, once it has stopped, its subagents.
func (m *FullScreenMachine) interruptKeys() []string {
	t := m.Turn
	if t.MayContinue && m.traits.BackgroundKeys != nil && (t.HookOutcome != nil || t.StopCount == 1) {
		return m.traits.BackgroundKeys
	}
	if m.InterruptKeys != nil {
		return m.InterruptKeys
	}
	return m.traits.InterruptKeys
}

// awaitIdleScreen ends a turn as its hook said, once the screen agrees. A hook of
// the user's can make a turn go on after it has answered.
func (m *FullScreenMachine) awaitIdleScreen() Action {
	t, seen := m.Turn, m.obs.Seen
	answered := t.HookOutcome.Ending == types.EndAnswered
	// The hook can take half a reply for the answer, or one that was only the first.
	cutShort := seen.Ending == types.EndInterrupted && (t.StopCount > 0 || t.MayContinue) || t.ShouldStop && t.MayContinue
	switch {
	case isWorking(seen):
		// Until the hooks have run, the screen still shows the agent's own work.
		t.SawBackgroundWork = t.awaitsFiniteTask() && m.wall.Sub(t.EndedAt) >= time.Second
	case isDialog(seen) && answered:
	case answered && cutShort:
		m.endTurn(outcomeInterrupted, t.EndedAt)
	case answered && len(t.AwaitedTasks) > 0:
		return m.awaitBackground()
	case t.MayContinue:
		if m.hasElapsed(m.stateSince, hookGrace) && m.wall.Sub(t.EndedAt) >= hookGrace {
			m.endTurn(*t.HookOutcome, t.EndedAt)
		}
	case answered && isEmptyPrompt(seen) && t.StopCount == 0:
		m.hookEndedAt = m.now
		m.endTurn(*t.HookOutcome, t.EndedAt)
	case m.hasElapsed(m.stateSince, m.traits.Settle):
		m.endTurn(*t.HookOutcome, t.EndedAt)
	}
	return Action{}
}

// reportGrace is how long an idle screen waits for the agent's own word on the turn.
func (m *FullScreenMachine) reportGrace() time.Duration {
	t := m.Turn
	switch {
	case t.SawActivity && (t.StopCount > 0 || t.IsByPerson && t.Prompt == ""):
		return m.traits.Settle // no hook will come
	case t.SawActivity && m.HasHooks && m.traits.ReportsEveryEnd:
		return max(hookGrace, m.traits.Lag) // an error that is not drawn yet can look like an interrupt
	case t.SawActivity && m.obs.Seen.Ending == types.EndInterrupted:
		return m.traits.Settle
	case t.SawActivity && !m.HasHooks:
		return transcriptGrace
	}
	return hookGrace
}

// HandleReply ends a turn that no hook ended, by the transcript if that knows, and
// else by the screen.
func (m *FullScreenMachine) HandleReply(recorded *plugins.Outcome, shown string) {
	t, seen := m.Turn, m.obs.Seen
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
	case !t.SawActivity && !m.mayBeCommand() && !m.hasElapsed(m.phaseSince, m.turnStartTimeout()):
		m.stateSince = m.now // it may not have begun: look again after another grace
		return
	case !t.IsByPerson && m.isRaw() && !t.IsConfirmed && t.StopCount == 0:
		outcome.Ending = types.EndAnswered // one of the agent's own commands
	case !t.IsByPerson && !t.SawActivity && !t.IsConfirmed && (m.HasHooks || seen.Ending == ""):
		m.finishJob(runner.Report{Result: runner.Unconfirmed, Error: "the agent's input emptied, but no turn was seen to start"})
		return
	case t.StopCount > 0 || seen.Ending == "" || t.IsConfirmed && (seen.Draft || seen.Ending == types.EndAnswered):
		// Agents are silent on an interrupt, and may erase the turn, which leaves the
		// end of the one before on the screen. A hook would have told of an answer.
		outcome = outcomeInterrupted
	case seen.Ending != types.EndAnswered:
		outcome.Reply = ""
		outcome.Error = seen.Detail
	}
	m.endTurn(outcome, m.wall)
}

// turnStartTimeout is how long a turn may take to show on the screen. An agent
// can freeze for minutes over a large message, after its hook has announced it.
func (m *FullScreenMachine) turnStartTimeout() time.Duration {
	t, seen := m.Turn, m.obs.Seen
	if t.IsConfirmed && !t.IsByPerson && !t.ShouldStop && !seen.Draft && (seen.Ending == "" || seen.Ending == types.EndAnswered) {
		return 10 * time.Minute
	}
	return maxLagFactor * m.traits.Lag
}

// endTurn ends the turn with an outcome that was known at the given time.
func (m *FullScreenMachine) endTurn(outcome plugins.Outcome, at time.Time) {
	t := m.Turn
	m.Requests = nil
	m.IsSelfStarted = false
	// The dialog may be all that names the limit's end.
	_, named := plugins.ResetTime(outcome.Error, at)
	if t.LimitText != "" && (outcome.Ending != types.EndLimited || !named && outcome.Wait == 0) {
		outcome = plugins.Outcome{Ending: types.EndLimited, Error: t.LimitText, Forgotten: outcome.Forgotten}
	}
	stopped := outcome.Ending == types.EndInterrupted
	if stopped && m.wasEndedByDenial() && t.ID != "" && m.job != nil && t.DenialCount < maxDenials {
		m.continueAfterDenial()
		return
	}
	m.core.endTurn(outcome, at)
	if stopped || outcome.Forgotten {
		m.interruptedInput = t.Input
		m.inputInterruptedAt = m.now
		m.trackRestoredInput()
	}
}

// continueAfterDenial tells an agent that stops at a denial to go on, so that nobody has to be there.
func (m *FullScreenMachine) continueAfterDenial() {
	t := m.Turn
	m.requestTurnUsage(m.wall)
	m.Turn = &turn{ID: t.ID, Attempt: t.Attempt, DenialCount: t.DenialCount + 1}
	m.setPhase(phaseWaiting)
	m.stepBy(m.now)
}
