package pane

import (
	"cmp"
	"time"

	"crux/pkg/types"
)

// layoutTimeout is how long a full-screen agent on a busy machine takes to draw itself anew.
const layoutTimeout = 2 * time.Second

// FullScreenMachine holds the rules for an agent that redraws its screen around an
// input box. Its hooks, or else its transcript, say what became of a turn.
type FullScreenMachine struct {
	screenMachine
	*fullScreenRecord
	// pastedAt is the time of the last paste, and resizedAt that of the pane's last change of size.
	pastedAt, resizedAt time.Duration
	// interruptedInput is what the input showed of the prompt that was interrupted at inputInterruptedAt.
	interruptedInput   string
	inputInterruptedAt time.Duration
	// refusalCheckedAt is when the transcript was last asked about a prompt that is back in the input.
	refusalCheckedAt time.Duration
	// draft is the last text that a person had in the input, which first showed at draftAt.
	draft   string
	draftAt time.Time
	// emptiedAt is when a person's draft left the input, until work shows; else 0.
	emptiedAt time.Duration
	// queuedPrompt is a prompt that a person submitted during another turn.
	queuedPrompt string
	// lastCPU is the last measure of the background work that the turn waits for.
	lastCPU cpuSample
	// hookEndedAt is when a hook last ended a turn at an empty prompt.
	hookEndedAt time.Duration
}

// step takes one look, and what the hooks have reported since the last.
func (m *FullScreenMachine) step(obs Observation, signals ...signal) Action {
	last := m.obs
	if last.cursor.Width > 0 && (obs.cursor.Width != last.cursor.Width || obs.height != last.height) {
		m.resizedAt = obs.Now
	}
	if isWorking(obs.Seen) {
		m.emptiedAt = 0
	} else if last.Seen.Draft && last.Seen.Idle && !obs.Seen.Draft && m.isFree() && m.Leftover == "" {
		m.emptiedAt = obs.Now
	}
	moved := obs.cursor != last.cursor
	if obs.Seen.Request != nil {
		// The hidden cursor stays where the agent last drew, which may be a spinner beside the dialog.
		moved = obs.Seen.Detail != last.Seen.Detail
	}
	m.beginScreenStep(obs, moved)
	for _, s := range signals {
		m.handleSignal(s)
	}
	m.trackStart(m.isAtPrompt())
	m.trackDenial()
	m.trackDialog()
	m.trackRestoredInput()
	m.trackPerson()
	next := m.decide()
	m.UpdateStatus()
	m.finishStep(next, m.mayHideTurn() || m.mayRestoreInput())
	return next
}

func (m *FullScreenMachine) decide() Action {
	if m.obs.Seen.WaitKeys != nil && (m.Turn != nil || m.LastEnding.Ending == types.EndLimited) {
		return m.closeLimitDialog()
	}
	if next := m.answerDialog(m.inputObstacle(), dialogKeyDelay); next.Kind != Wait {
		return next
	}
	if m.hasDraftVanished() {
		if m.hasElapsed(max(m.emptiedAt, m.stateSince), max(m.traits.Lag, transcriptGrace)) {
			return Action{Kind: CheckDraft}
		}
		return Action{}
	}
	if m.Turn == nil {
		if !m.obs.Seen.Idle {
			return Action{}
		}
		return m.clearLeftover(m.input())
	}
	if m.mayBeRefused() {
		return m.awaitRefusal()
	}
	switch m.Turn.Phase {
	case phaseWaiting:
		return m.awaitPrompt()
	case phasePasted:
		return m.awaitArrival()
	case phaseEntered:
		return m.awaitSubmit()
	case phaseRunning:
		return m.awaitEnd()
	}
	return Action{}
}

// closeLimitDialog picks the free choice in a usage-limit dialog.
func (m *FullScreenMachine) closeLimitDialog() Action {
	t, seen := m.Turn, m.obs.Seen
	if t != nil && t.Phase == phasePasted {
		t.SawActivity = true // like any dialog, it drops a paste
		m.phaseSince = m.now
	}
	// The pause leaves the dialog to a person who is moving through it.
	if !m.hasElapsed(m.screenSince, time.Second) {
		return Action{}
	}
	m.screenSince = m.now
	// It can open late, for the turn before, when the next message is already on its way.
	if t != nil && (t.Phase == phaseRunning || t.Phase == phaseEntered && !m.HasHooks) {
		t.LimitText = cmp.Or(seen.Detail, "usage limit")
	}
	return m.pressKeys(seen.WaitKeys)
}

// isAtPrompt reports a prompt that a hook has vouched for, or that has stood for long enough to count.
func (m *FullScreenMachine) isAtPrompt() bool {
	vouched := m.hookEndedAt > 0 && m.hookEndedAt >= m.stateSince
	return m.obs.Seen.Idle && (vouched || m.hasElapsed(m.stateSince, m.traits.Settle))
}

// pasteObstacle says what on the screen forbids a paste, or "" if nothing does.
func (m *FullScreenMachine) pasteObstacle() string {
	return m.screenObstacle(m.isAtPrompt() && !m.mayHideTurn() && !m.mayRestoreInput())
}

func (m *FullScreenMachine) UpdateStatus() {
	seen := m.obs.Seen
	working := m.hasActiveTurn() && (seen.State != types.StateUnknown || !m.hasElapsed(m.stateSince, hookGrace))
	next := m.nextStatus(working, layoutTimeout, m.pasteObstacle())
	if m.HasStarted && seen.State == types.StateRateLimited && !seen.Idle {
		next.State = seen.State
		next.Detail = seen.Detail
	}
	if next.State == types.StateBusy && next.Detail == "" {
		next.Detail = m.Turn.backgroundDetail()
	}
	m.setStatus(next)
}

// handleExit implements machine.
func (m *FullScreenMachine) handleExit(reason string) {
	if t := m.Turn; t != nil && t.HookOutcome != nil && !t.awaitsFiniteTask() {
		m.endTurn(*t.HookOutcome, t.EndedAt)
	}
	m.core.handleExit(reason)
}
