package pane

import (
	"cmp"

	"crux/pkg/types"
	"crux/plugins"
)

// watchPerson notices from the screen that a person has started a turn.
func (m *fullScreenMachine) watchPerson() {
	seen := m.obs.seen
	if !m.Started || !m.free() {
		return
	}
	switch {
	case seen.Draft && seen.Idle:
		if m.draft == "" {
			m.draftAt = m.wall
		}
		m.draft = seen.Input
	case seen.WaitKeys != nil && m.Last.Ending == types.EndLimited: // the dialog of the turn that has ended
	case isWorking(seen):
		if m.Hooked {
			m.draft = "" // a command, or the hook would have named the prompt
		}
		m.beginOwn(cmp.Or(m.queued, m.draft))
	case m.atPrompt():
		m.queued = ""
	}
}

// draftVanished reports a draft that has gone with no sign of a turn. Without
// hooks, only the transcript knows whether it was cleared, or sent and answered
// between two looks.
func (m *fullScreenMachine) draftVanished() bool {
	return !m.Hooked && m.free() && m.draft != "" && isEmptyPrompt(m.obs.seen)
}

// mayHideTurn reports an empty input from which a person's prompt may just have gone in.
func (m *fullScreenMachine) mayHideTurn() bool {
	return m.draftVanished() || m.emptiedAt > 0 && !m.passed(m.emptiedAt, m.traits.Lag)
}

// traced takes the transcript's word on a vanished draft.
func (m *fullScreenMachine) traced(recorded *plugins.Outcome) {
	if recorded != nil {
		m.beginOwn(m.draft)
		m.conclude(*recorded, m.wall)
	}
	m.draft = ""
}

func (m *fullScreenMachine) beginOwn(prompt string) {
	m.core.beginOwn(prompt)
	if m.draft != "" && !m.Hooked {
		m.Turn.Began = m.draftAt // the agent recorded its start before the screen showed it
	}
	m.Leftover = ""
	m.queued = ""
	m.draft = ""
}
