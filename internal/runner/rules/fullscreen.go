package rules

import (
	"cmp"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// layoutTimeout is how long a full-screen agent may take to redraw itself on a busy machine.
const layoutTimeout = 2 * time.Second

// FullScreenMachine has the rules for an agent that redraws its screen around an input
// box. How a turn ended comes from the agent's hooks, or else from its transcript.
type FullScreenMachine struct {
	screenMachine
	*fullScreenRecord
	// pastedAt is the time of the last paste, and resizedAt that of the pane's last resize.
	pastedAt, resizedAt time.Duration
	// interruptedInput is what the input showed at the Enter of a turn that was interrupted
	// at inputInterruptedAt. The agent may put that text back.
	interruptedInput   string
	inputInterruptedAt time.Duration
	// refusalCheckedAt is the time of the last CheckRefusal.
	refusalCheckedAt time.Duration
	// draft is the last text that a person had in the input, and draftAt is when they began it.
	draft   string
	draftAt time.Time
	// emptiedAt is when a person's draft left the input. It is 0 once the screen has shown work.
	emptiedAt time.Duration
	// queuedPrompt is a prompt that a person submitted during another turn.
	queuedPrompt string
	// lastCPU is the last measurement of the background work that the turn waits for.
	lastCPU cpuSample
	// hookEndedAt is when a hook last ended a turn at an empty prompt.
	hookEndedAt time.Duration
}

// Step takes an observation and what the hooks have reported since the last, and returns what to do.
func (m *FullScreenMachine) Step(obs Observation, signals ...Signal) Action {
	last := m.obs
	if last.cursor.Width > 0 && (obs.cursor.Width != last.cursor.Width || obs.height != last.height) {
		m.resizedAt = obs.Now
	}
	hasDraftLeft := last.Seen.Draft && last.Seen.Idle && !obs.Seen.Draft
	if IsWorking(obs.Seen) {
		m.emptiedAt = 0
	} else if hasDraftLeft && m.isFree() && m.Leftover == "" {
		m.emptiedAt = obs.Now
	}
	hasMoved := obs.cursor != last.cursor
	switch {
	case obs.Seen.Request != nil:
		// The hidden cursor stays where the agent last drew, which may be a spinner beside the dialog.
		hasMoved = obs.Seen.Detail != last.Seen.Detail
	case obs.Seen.Idle && obs.Seen.Draft:
		// Only the input has to settle. In a resumed conversation, OpenCode spins for ever at a tool call that a crash cut off.
		hasMoved = obs.cursor.Row != last.cursor.Row || obs.cursor.X != last.cursor.X
	}
	m.beginScreenStep(obs, hasMoved)
	for _, s := range signals {
		m.HandleSignal(s)
	}
	m.trackStart(m.isAtPrompt() && !obs.AwaitsProof)
	m.trackDenial()
	m.trackDialog()
	m.trackRestoredInput()
	m.trackPerson()
	next := m.decide()
	m.UpdateStatus()
	return m.finishStep(next, m.mayHideTurn() || m.mayRestoreInput())
}

func (m *FullScreenMachine) decide() Action {
	if m.isProofOverdue() {
		return Action{Kind: EndUnconfined}
	}
	if m.obs.Seen.WaitKeys != nil && (m.Turn != nil || m.LastEnding.Ending == types.EndLimited) {
		return m.closeLimitDialog()
	}
	m.approveIfConfined()
	next := m.answerDialog(m.inputObstacle(), dialogKeyDelay)
	if next.Kind != Wait {
		return next
	}
	if m.hasDraftVanished() {
		if m.hasElapsed(max(m.emptiedAt, m.stateSince), max(m.settings.Traits.Lag, transcriptGrace)) {
			return Action{Kind: CheckDraft, Since: m.draftAt}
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

// closeLimitDialog picks the choice that costs nothing in a usage-limit dialog.
func (m *FullScreenMachine) closeLimitDialog() Action {
	t, seen := m.Turn, m.obs.Seen
	if m.isInPhase(phasePasted) {
		t.SawActivity = true // like any dialog, it drops a paste
		m.phaseSince = m.now
	}
	// The delay leaves the dialog to a person who is moving through it.
	if !m.hasElapsed(m.screenSince, time.Second) {
		return Action{}
	}
	m.screenSince = m.now
	// The dialog can open late, for the previous turn, when the next message is already on its way.
	if m.isInPhase(phaseRunning) || m.isInPhase(phaseEntered) && !m.HasHooks {
		t.LimitText = cmp.Or(seen.Detail, "usage limit")
	}
	return m.pressKeys(seen.WaitKeys)
}

// isAtPrompt reports whether the prompt has shown for long enough to count, or a hook has ended a turn at it.
func (m *FullScreenMachine) isAtPrompt() bool {
	isConfirmed := m.hookEndedAt > 0 && m.hookEndedAt >= m.stateSince
	return m.obs.Seen.Idle && (isConfirmed || m.hasElapsed(m.stateSince, m.settings.Traits.Settle))
}

// pasteObstacle returns what on the screen forbids a paste, or "" if nothing does.
func (m *FullScreenMachine) pasteObstacle() string {
	return m.screenObstacle(m.isAtPrompt() && !m.mayHideTurn() && !m.mayRestoreInput())
}

// UpdateStatus recomputes the agent's status. Step does so itself. Call it after handling
// an action's result, so that whoever gets a reply does not find the agent still busy.
func (m *FullScreenMachine) UpdateStatus() {
	seen := m.obs.Seen
	isBusy := m.hasActiveTurn() && (seen.State != types.StateUnknown || !m.hasElapsed(m.stateSince, hookGrace))
	next := m.nextStatus(isBusy, layoutTimeout, m.pasteObstacle())
	if m.HasStarted && seen.State == types.StateRateLimited && !seen.Idle {
		setState(&next, seen.State, seen.Detail)
	}
	if m.isLeftToSandbox() {
		setState(&next, types.StateBusy, "")
		next.Request = runner.Request{}
		next.NeedsPerson = false
		next.Obstacle = turnObstacle
	}
	if next.State == types.StateBusy && next.Detail == "" {
		next.Detail = m.Turn.backgroundDetail()
	}
	m.trackStall(&next, m.waitsForPersonOrLimit(next))
	m.SetStatus(next)
}

// NeedsSessionName reports whether a turn is running in a conversation that could not be resumed, for lack of its name.
func (m *FullScreenMachine) NeedsSessionName() bool {
	return m.Session == "" && m.isInPhase(phaseRunning)
}

// SessionHint reports whether the runner has to look for the agent's current conversation
// before it reads the transcript, as no hook reports it. senderLine, if set, is in that conversation.
func (m *FullScreenMachine) SessionHint() (senderLine string, isNeeded bool) {
	if m.HasHooks {
		return "", false
	}
	if m.isFree() || m.Turn.IsByPerson {
		return "", true
	}
	return m.senderLine(), true
}

// handleExit implements Machine. A turn that a hook has ended keeps its outcome.
func (m *FullScreenMachine) handleExit(exit Exit) {
	if m.hasHookOutcome() && !m.Turn.awaitsFiniteTask() {
		m.endTurnAsReported()
	}
	m.Agent.handleExit(exit)
}
