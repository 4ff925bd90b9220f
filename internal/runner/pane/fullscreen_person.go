package pane

import (
	"cmp"

	"crux/pkg/types"
	"crux/plugins"
)

// trackPerson notices from the screen that a person has started a turn.
func (m *FullScreenMachine) trackPerson() {
	seen := m.obs.Seen
	if !m.HasStarted || !m.isFree() {
		return
	}
	switch {
	case seen.Draft && seen.Idle:
		if m.draft == "" {
			m.draftAt = m.wall
		}
		m.draft = seen.Input
	case seen.WaitKeys != nil && m.LastEnding.Ending == types.EndLimited: // the dialog of the turn that has ended
	case isWorking(seen):
		if m.HasHooks {
			m.draft = "" // a command, or the hook would have named the prompt
		}
		m.beginPersonTurn(cmp.Or(m.queuedPrompt, m.draft))
	case m.isAtPrompt():
		m.queuedPrompt = ""
	}
}

// hasDraftVanished reports a draft that has gone with no sign of a turn. Without
// hooks, only the transcript knows whether it was cleared, or sent and answered
// between two looks.
func (m *FullScreenMachine) hasDraftVanished() bool {
	return !m.HasHooks && m.isFree() && m.draft != "" && isEmptyPrompt(m.obs.Seen)
}

// mayHideTurn reports an empty input from which a person's prompt may just have gone in.
func (m *FullScreenMachine) mayHideTurn() bool {
	return m.hasDraftVanished() || m.emptiedAt > 0 && !m.hasElapsed(m.emptiedAt, m.traits.Lag)
}

// HandleDraftCheck takes the transcript's word on a vanished draft.
func (m *FullScreenMachine) HandleDraftCheck(recorded *plugins.Outcome) {
	if recorded != nil {
		m.beginPersonTurn(m.draft)
		m.endTurn(*recorded, m.wall)
	}
	m.draft = ""
}

func (m *FullScreenMachine) beginPersonTurn(prompt string) {
	m.core.beginPersonTurn(prompt)
	if m.draft != "" && !m.HasHooks {
		m.Turn.BeganAt = m.draftAt // the agent recorded its start before the screen showed it
	}
	m.Leftover = ""
	m.queuedPrompt = ""
	m.draft = ""
}
