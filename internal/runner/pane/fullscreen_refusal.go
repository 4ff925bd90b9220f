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
func (m *fullScreenMachine) mayBeRefused() bool {
	t := m.Turn
	sent := t.Phase == entered || t.Phase == running && t.Ended == nil
	return m.traits.ReturnsPrompts && sent && !t.Own && !t.Stop && m.verifiedAt < m.phaseSince &&
		m.obs.seen.Idle && m.restored(t.Input)
}

// awaitRefusal has the transcript read, before Enter is pressed again or the turn counts as interrupted.
func (m *fullScreenMachine) awaitRefusal() action {
	if m.passed(max(m.stateSince, m.phaseSince), refusalGrace) {
		return action{verb: verify}
	}
	return action{}
}

// verified takes the transcript's word on such a prompt.
func (m *fullScreenMachine) verified(recorded *plugins.Outcome) {
	m.verifiedAt = m.now
	if recorded != nil && recorded.Ending == types.EndFailed {
		recorded.Forgotten = true // it is back in the input
		m.conclude(*recorded, m.wall)
	}
}
