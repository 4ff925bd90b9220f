package rules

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
	case seen.WaitKeys != nil && m.LastEnding.Ending == types.EndLimited: // the limit dialog of the previous turn
	case IsWorking(seen):
		if m.HasHooks {
			m.draft = "" // it was a command, since a hook would have reported a prompt
		}
		m.beginPersonTurn(cmp.Or(m.queuedPrompt, m.draft))
	case m.isAtPrompt():
		m.queuedPrompt = ""
	}
}

// hasDraftVanished reports whether a draft has left the input with no sign of a turn.
// Without hooks, only the transcript tells whether the draft was cleared, or was sent
// and answered between two observations.
func (m *FullScreenMachine) hasDraftVanished() bool {
	return !m.HasHooks && m.isFree() && m.draft != "" && IsEmptyPrompt(m.obs.Seen)
}

// mayHideTurn reports whether a person may just have submitted a prompt, although the screen shows no turn yet.
func (m *FullScreenMachine) mayHideTurn() bool {
	return m.hasDraftVanished() || m.emptiedAt > 0 && !m.hasElapsed(m.emptiedAt, m.settings.Traits.Lag)
}

// HandleDraftCheck takes the result of CheckDraft: how the transcript says that a turn ended, or nil if it has none.
func (m *FullScreenMachine) HandleDraftCheck(recorded *plugins.Outcome) {
	if recorded != nil {
		m.beginPersonTurn(m.draft)
		m.endTurn(*recorded, m.wall)
	}
	m.draft = ""
}

func (m *FullScreenMachine) beginPersonTurn(prompt string) {
	m.Agent.beginPersonTurn(prompt)
	if m.draft != "" && !m.HasHooks {
		m.Turn.BeganAt = m.draftAt // the agent recorded its start before the screen showed it
	}
	m.Leftover = ""
	m.queuedPrompt = ""
	m.draft = ""
}
