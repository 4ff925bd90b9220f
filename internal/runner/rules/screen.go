package rules

import "time"

const (
	// MinPollInterval is the shortest time between steps while the rules wait for something
	// that prints nothing, such as a timeout.
	MinPollInterval = 20 * time.Millisecond
	// MaxPollInterval is the longest.
	MaxPollInterval = time.Second
	// restDelay is how long a screen other than an empty prompt is polled before the agent counts as at rest.
	restDelay = 2 * layoutTimeout
)

// screenMachine is the part that FullScreenMachine and LineMachine share: the rules
// for reading an agent's state from its screen, and for typing into it.
type screenMachine struct {
	*Agent
	*screenRecord
	// obs is the latest observation.
	obs Observation
	// screenSince is when the screen last changed, and stateSince is when the state that it shows did.
	screenSince, stateSince time.Duration
	// actedAt is the time of the last step that returned an action.
	actedAt time.Duration
	// isDialogInDoubt is true while the screen differs from the open dialog, and has not settled.
	isDialogInDoubt bool
	// personTypedAt is when a person last pressed a key in the pane.
	personTypedAt time.Time
	// clearCount counts the attempts to clear the current leftover. clearedAt is the last attempt at any.
	clearCount int
	clearedAt  time.Duration
}

// beginScreenStep takes in an observation. hasMoved says that the screen has changed and must settle again.
func (m *screenMachine) beginScreenStep(next Observation, hasMoved bool) {
	last := m.obs
	m.obs = next
	m.BeginStep(next.Now, next.Wall)
	if hasMoved || next.Seen.Input != last.Seen.Input || next.Seen.State != last.Seen.State {
		m.screenSince = next.Now - next.Quiet
	}
	if next.Seen.State != last.Seen.State || next.Seen.Idle != last.Seen.Idle {
		m.stateSince = next.Now - next.Quiet
	}
	if next.IsPersonTyping {
		m.personTypedAt = next.Wall
	}
	hasPersonTyped := next.IsPersonTyping || !last.Wall.IsZero() && next.LastKey.After(last.LastKey)
	if hasPersonTyped {
		m.noteProgress()
	}
	m.CheckStamp(next.Stamp)
}

// trackStart marks the agent as started at the first prompt at which it has crux's tools, or will not get them.
func (m *screenMachine) trackStart(isAtPrompt bool) {
	if !m.HasStarted && isAtPrompt && (!m.obs.AwaitsTools || m.hasElapsed(m.stateSince, toolsTimeout)) {
		m.HasStarted = true
		m.requestUsage()
	}
}

// isSettled reports whether the screen has been unchanged for the plugin's settle time.
func (m *screenMachine) isSettled() bool {
	return m.hasElapsed(m.screenSince, m.settings.Traits.Settle)
}

// isSpinning reports whether the agent is at work, so that its screen matters only once it shows something new.
func (m *screenMachine) isSpinning() bool {
	return m.isInPhase(phaseRunning) && !m.Turn.ShouldStop && !m.obs.Seen.Idle && !IsDialog(m.obs.Seen)
}

// finishStep schedules the next step, and completes the action that this one returns.
// isWaiting says that the machine has a timeout of its own running.
func (m *screenMachine) finishStep(next Action, isWaiting bool) Action {
	if next.Kind != Wait {
		m.actedAt = m.now
	}
	m.scheduleStep(isWaiting)
	next.IsSpinning = m.isSpinning()
	next.NeedsSync = next.Kind == Press && m.Turn != nil && m.Turn.EnterCount == 1 && m.Turn.Line == 0
	return next
}

// scheduleStep sets when the next step comes if the pane prints nothing first. One comes
// just as the screen settles. While a longer timeout may be running, steps come further
// and further apart. An agent at rest gets none.
func (m *screenMachine) scheduleStep(isWaiting bool) {
	if m.isSpinning() {
		m.StepBy(m.now + MaxPollInterval)
		return
	}
	for _, since := range []time.Duration{m.screenSince, m.stateSince} {
		if !m.hasElapsed(since, m.settings.Traits.Settle) {
			m.StepBy(since + m.settings.Traits.Settle)
		}
	}
	if isWaiting || !m.isAtRest() {
		age := m.now - max(m.stateSince, m.actedAt)
		m.StepBy(m.now + min(MinPollInterval+age/8, MaxPollInterval))
	}
}

// isAtRest reports whether nothing can happen until the screen changes or a request comes.
func (m *screenMachine) isAtRest() bool {
	seen := m.obs.Seen
	hasTurn := m.Turn != nil && m.Turn.Phase != phaseInterrupted
	hasDialog := IsDialog(seen) || m.Dialog.ID != "" || seen.WaitKeys != nil
	isSteady := IsEmptyPrompt(seen) || m.hasElapsed(m.stateSince, restDelay)
	return m.HasStarted && !hasTurn && !hasDialog && m.Leftover == "" && isSteady
}

// pressKeys returns an action that presses keys and leaves the pane's stamp as it is.
func (m *screenMachine) pressKeys(keys []string) Action {
	return Action{Kind: Press, Args: keys, Stamp: m.obs.Stamp}
}

// NeedsTerminal reports whether the next observation needs its Terminal, as it does until a turn is running.
func (a *Agent) NeedsTerminal() bool { return a.Turn != nil && a.Turn.Phase != phaseRunning }

// IsTurnRunning reports whether the last step showed beyond doubt that the agent is not idle.
func (a *Agent) IsTurnRunning() bool {
	var last Observation
	switch m := a.machine.(type) {
	case *FullScreenMachine:
		last = m.obs
	case *LineMachine:
		last = m.obs
	default:
		return true // a connector's host would have reported the end
	}
	return !last.Wall.IsZero() && (!last.Seen.Idle || IsWorking(last.Seen))
}
