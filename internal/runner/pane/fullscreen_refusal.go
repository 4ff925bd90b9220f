package pane

import (
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// refusalGrace lets an agent record that a hook of the user's has blocked a prompt.
const refusalGrace = time.Second

// mayBeRefused reports a prompt that is in the input after its Enter. The screen
// cannot tell one that a hook blocked from a lost Enter or a person's interrupt.
func (m *FullScreenMachine) mayBeRefused() bool {
	t := m.Turn
	sent := t.Phase == phaseEntered || t.Phase == phaseRunning && t.HookOutcome == nil
	return m.traits.ReturnsPrompts && sent && !t.IsByPerson && !t.ShouldStop && m.refusalCheckedAt < m.phaseSince &&
		m.obs.Seen.Idle && m.isInputRestored(t.Input)
}

// awaitRefusal has the transcript read, before Enter is pressed again or the turn counts as interrupted.
func (m *FullScreenMachine) awaitRefusal() Action {
	if m.hasElapsed(max(m.stateSince, m.phaseSince), refusalGrace) {
		return Action{Kind: CheckRefusal}
	}
	return Action{}
}

// HandleRefusalCheck takes the transcript's word on such a prompt.
func (m *FullScreenMachine) HandleRefusalCheck(recorded *plugins.Outcome) {
	m.refusalCheckedAt = m.now
	if recorded != nil && recorded.Ending == types.EndFailed {
		recorded.Forgotten = true // it is back in the input
		m.endTurn(*recorded, m.wall)
	}
}
