package rules

import (
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// refusalGrace gives an agent time to write to its transcript that a user's hook has blocked a prompt.
const refusalGrace = time.Second

// mayBeRefused reports whether the message is in the input after its Enter. The screen cannot
// tell whether a hook blocked it, the Enter was lost, or a person interrupted the turn.
func (m *FullScreenMachine) mayBeRefused() bool {
	t := m.Turn
	wasSent := t.Phase == phaseEntered || t.Phase == phaseRunning && t.HookOutcome == nil
	if !m.settings.Traits.ReturnsPrompts || !wasSent || t.IsByPerson || t.ShouldStop {
		return false
	}
	wasChecked := m.refusalCheckedAt >= m.phaseSince
	return !wasChecked && m.obs.Seen.Idle && m.isInputRestored(t.Input)
}

// awaitRefusal has the transcript read, before Enter is pressed again or the turn counts as interrupted.
func (m *FullScreenMachine) awaitRefusal() Action {
	if m.hasElapsed(max(m.stateSince, m.phaseSince), refusalGrace) {
		return Action{Kind: CheckRefusal, Since: m.Turn.BeganAt}
	}
	return Action{}
}

// HandleRefusalCheck takes the result of CheckRefusal: how the transcript says that the turn ended, or nil.
func (m *FullScreenMachine) HandleRefusalCheck(recorded *plugins.Outcome) {
	m.refusalCheckedAt = m.now
	if recorded != nil && recorded.Ending == types.EndFailed {
		recorded.Forgotten = true // the message is back in the input
		m.endTurn(*recorded, m.wall)
	}
}
