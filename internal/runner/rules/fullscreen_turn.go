package rules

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
	// maxInterrupts limits the presses of the interrupt key in one turn.
	maxInterrupts = 3
	// maxLagFactor is how many times its Traits.Lag an agent may take to show a turn.
	maxLagFactor = 6
)

// awaitEnd watches a running turn.
func (m *FullScreenMachine) awaitEnd() Action {
	t, seen := m.Turn, m.obs.Seen
	t.SawActivity = t.SawActivity || IsWorking(seen) || IsDialog(seen)
	switch {
	case m.shouldInterruptNow():
		return m.stopTurn(m.interruptKeys())
	case t.HookOutcome != nil:
		return m.awaitIdleScreen()
	case !seen.Idle: // the turn is still running
	case t.SawActivity && m.isInputRestored(t.Input):
		m.endTurn(outcomeInterrupted, m.wall) // the agent has put the prompt back
	case m.hasElapsed(max(m.stateSince, m.phaseSince), m.reportGrace()):
		return Action{Kind: Collect, Since: t.BeganAt}
	}
	return Action{}
}

// shouldInterruptNow reports whether it is time to press the interrupt key. At a prompt, that
// key could end the program. So could a second press, which is only for an agent that still shows work.
func (m *FullScreenMachine) shouldInterruptNow() bool {
	t, seen := m.Turn, m.obs.Seen
	mayRepeat := IsWorking(seen) && t.StopCount < maxInterrupts && m.hasElapsed(m.interruptedAt, hookGrace)
	isUnfinished := t.HookOutcome == nil || t.MayContinue
	return t.ShouldStop && !seen.Idle && isUnfinished && (t.StopCount == 0 || mayRepeat)
}

// interruptKeys returns the keys that stop the agent itself or, once it has stopped, its subagents.
func (m *FullScreenMachine) interruptKeys() []string {
	t := m.Turn
	if t.MayContinue && m.settings.Traits.BackgroundKeys != nil && (t.HookOutcome != nil || t.StopCount == 1) {
		return m.settings.Traits.BackgroundKeys
	}
	if m.InterruptKeys != nil {
		return m.InterruptKeys
	}
	return m.settings.Traits.InterruptKeys
}

// awaitIdleScreen ends a turn as its hook reported, once the screen agrees. It waits
// because a user's hook can make a turn continue after its answer.
func (m *FullScreenMachine) awaitIdleScreen() Action {
	t, seen := m.Turn, m.obs.Seen
	hasAnswered := t.HookOutcome.Ending == types.EndAnswered
	// After an interrupt, the hook may have reported half a reply, or only the first of several.
	showsInterrupt := seen.Ending == types.EndInterrupted && (t.StopCount > 0 || t.MayContinue)
	wasCutShort := showsInterrupt || t.ShouldStop && t.MayContinue
	switch {
	case IsWorking(seen):
		// Until the hooks have run, the screen still shows the agent's own work.
		t.SawBackgroundWork = t.awaitsFiniteTask() && m.wall.Sub(t.EndedAt) >= time.Second
	case IsDialog(seen) && hasAnswered: // the turn may continue after the dialog
	case hasAnswered && wasCutShort:
		m.endTurn(outcomeInterrupted, t.EndedAt)
	case hasAnswered && len(t.AwaitedTasks) > 0:
		return m.awaitBackground()
	case t.MayContinue:
		if m.hasElapsed(m.stateSince, hookGrace) && m.wall.Sub(t.EndedAt) >= hookGrace {
			m.endTurnAsReported()
		}
	case hasAnswered && IsEmptyPrompt(seen) && t.StopCount == 0:
		m.hookEndedAt = m.now
		m.endTurnAsReported()
	case m.hasElapsed(m.stateSince, m.settings.Traits.Settle):
		m.endTurnAsReported()
	}
	return Action{}
}

// reportGrace returns how long an idle screen waits for a hook or the transcript to report the turn's end.
func (m *FullScreenMachine) reportGrace() time.Duration {
	t := m.Turn
	switch {
	case t.SawActivity && (t.StopCount > 0 || t.IsByPerson && t.Prompt == ""):
		return m.settings.Traits.Settle // no hook will come
	case t.SawActivity && m.HasHooks && m.settings.Traits.ReportsEveryEnd:
		return max(hookGrace, m.settings.Traits.Lag) // an error that is not drawn yet can look like an interrupt
	case t.SawActivity && m.obs.Seen.Ending == types.EndInterrupted:
		return m.settings.Traits.Settle
	case t.SawActivity && !m.HasHooks:
		return transcriptGrace
	}
	return hookGrace
}

// HandleReply takes the result of Collect, for a turn that no hook has ended. It ends the turn
// as the transcript recorded it or, if recorded is nil, with the reply that the screen shows.
func (m *FullScreenMachine) HandleReply(recorded *plugins.Outcome, shown types.AgentOutput) {
	t, seen := m.Turn, m.obs.Seen
	outcome := plugins.Outcome{Ending: seen.Ending, Reply: shown.Text}
	if shown.Cut {
		outcome.Reply = truncatedNote + shown.Text
	}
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
		m.stateSince = m.now // the turn may not have begun, so wait for another reportGrace
		return
	case !t.IsByPerson && m.isRaw() && !t.IsConfirmed && t.StopCount == 0:
		outcome.Ending = types.EndAnswered // one of the agent's own commands
	case !t.IsByPerson && !t.SawActivity && !t.IsConfirmed && (m.HasHooks || seen.Ending == ""):
		m.failJob(runner.Unconfirmed, "the agent's input emptied, but no turn was seen to start")
		return
	case t.StopCount > 0 || seen.Ending == "" || t.IsConfirmed && (seen.Draft || seen.Ending == types.EndAnswered):
		// Agents report no interrupt, and may erase the turn, which leaves the end of the
		// previous one on the screen. A hook would have reported an answer.
		outcome = outcomeInterrupted
	case seen.Ending != types.EndAnswered:
		outcome.Reply = ""
		outcome.Error = seen.Detail
	}
	m.endTurn(outcome, m.wall)
}

// turnStartTimeout returns how long a turn may take to show on the screen. An agent
// can freeze for minutes over a large message, after its hook has reported the start.
func (m *FullScreenMachine) turnStartTimeout() time.Duration {
	t, seen := m.Turn, m.obs.Seen
	showsNoTrouble := !seen.Draft && (seen.Ending == "" || seen.Ending == types.EndAnswered)
	if t.IsConfirmed && !t.IsByPerson && !t.ShouldStop && showsNoTrouble {
		return 10 * time.Minute
	}
	return maxLagFactor * m.settings.Traits.Lag
}

// endTurn ends the turn with an outcome that was known at the given time.
func (m *FullScreenMachine) endTurn(outcome plugins.Outcome, at time.Time) {
	t := m.Turn
	m.Requests = nil
	m.IsSelfStarted = false
	// The limit dialog may be the only place that says when the limit ends.
	_, namesTime := plugins.ResetTime(outcome.Error, at)
	knowsLimitsEnd := outcome.Ending == types.EndLimited && (namesTime || outcome.Wait != 0)
	if t.LimitText != "" && !knowsLimitsEnd {
		outcome = plugins.Outcome{Ending: types.EndLimited, Error: t.LimitText, Forgotten: outcome.Forgotten}
	}
	wasStopped := outcome.Ending == types.EndInterrupted
	servesMessage := t.ID != "" && m.job != nil
	if wasStopped && servesMessage && m.wasEndedByDenial() && t.mayContinueAfterDenial() {
		m.continueAfterDenial()
		return
	}
	m.Agent.endTurn(outcome, at)
	if wasStopped || outcome.Forgotten {
		m.interruptedInput = t.Input
		m.inputInterruptedAt = m.now
		m.trackRestoredInput()
	}
}
