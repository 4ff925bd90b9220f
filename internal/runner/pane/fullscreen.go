package pane

import (
	"cmp"
	"time"

	"crux/pkg/types"
)

// layoutTime is how long a full-screen agent on a busy machine takes to draw itself anew.
const layoutTime = 2 * time.Second

// fullScreenMachine holds the rules for an agent that redraws its screen around an
// input box. Its hooks, or else its transcript, say what became of a turn.
type fullScreenMachine struct {
	screenMachine
	*fullScreenRecord
	// pastedAt is the time of the last paste, and resizedAt that of the pane's last change of size.
	pastedAt, resizedAt time.Duration
	// withdrawn is what the input showed of the prompt that was interrupted at withdrawnAt.
	withdrawn   string
	withdrawnAt time.Duration
	// verifiedAt is when the transcript was last asked about a prompt that is back in the input.
	verifiedAt time.Duration
	// draft is the last text that a person had in the input, which first showed at draftAt.
	draft   string
	draftAt time.Time
	// emptiedAt is when a person's draft left the input, until work shows; else 0.
	emptiedAt time.Duration
	// queued is a prompt that a person submitted during another turn.
	queued string
	// sample is the last measure of the background work that the turn waits for.
	sample usageSample
	// vouchedAt is when a hook last ended a turn at an empty prompt.
	vouchedAt time.Duration
}

// step takes one look, and what the hooks have reported since the last.
func (m *fullScreenMachine) step(obs observation, signals ...signal) action {
	last := m.obs
	if last.at.Width > 0 && (obs.at.Width != last.at.Width || obs.height != last.height) {
		m.resizedAt = obs.now
	}
	if isWorking(obs.seen) {
		m.emptiedAt = 0
	} else if last.seen.Draft && last.seen.Idle && !obs.seen.Draft && m.free() && m.Leftover == "" {
		m.emptiedAt = obs.now
	}
	moved := obs.at != last.at
	if obs.seen.Request != nil {
		// The hidden cursor stays where the agent last drew, which may be a spinner beside the dialog.
		moved = obs.seen.Detail != last.seen.Detail
	}
	m.observe(obs, moved)
	for _, s := range signals {
		m.handleSignal(s)
	}
	m.watchStart(m.atPrompt())
	m.watchDenial()
	m.watchDialog()
	m.watchWithdrawn()
	m.watchPerson()
	next := m.decide()
	m.publish()
	m.schedule(next, m.mayHideTurn() || m.mayRestore())
	return next
}

func (m *fullScreenMachine) decide() action {
	if m.obs.seen.WaitKeys != nil && (m.Turn != nil || m.Last.Ending == types.EndLimited) {
		return m.closeLimitDialog()
	}
	if next := m.answerDialog(m.inputObstacle(), dialogDeafness); next.verb != wait {
		return next
	}
	if m.draftVanished() {
		if m.passed(max(m.emptiedAt, m.stateSince), max(m.traits.Lag, transcriptGrace)) {
			return action{verb: trace}
		}
		return action{}
	}
	if m.Turn == nil {
		if !m.obs.seen.Idle {
			return action{}
		}
		return m.clearLeftover(m.input())
	}
	if m.mayBeRefused() {
		return m.awaitRefusal()
	}
	switch m.Turn.Phase {
	case waiting:
		return m.awaitPrompt()
	case pasted:
		return m.awaitArrival()
	case entered:
		return m.awaitTaking()
	case running:
		return m.awaitEnd()
	}
	return action{}
}

// closeLimitDialog picks the free choice in a usage-limit dialog.
func (m *fullScreenMachine) closeLimitDialog() action {
	t, seen := m.Turn, m.obs.seen
	if t != nil && t.Phase == pasted {
		t.Active = true // like any dialog, it drops a paste
		m.phaseSince = m.now
	}
	// The pause leaves the dialog to a person who is moving through it.
	if !m.passed(m.screenSince, time.Second) {
		return action{}
	}
	m.screenSince = m.now
	// It can open late, for the turn before, when the next message is already on its way.
	if t != nil && (t.Phase == running || t.Phase == entered && !m.Hooked) {
		t.Limit = cmp.Or(seen.Detail, "usage limit")
	}
	return m.keys(seen.WaitKeys)
}

// atPrompt reports a prompt that a hook has vouched for, or that has stood for long enough to count.
func (m *fullScreenMachine) atPrompt() bool {
	vouched := m.vouchedAt > 0 && m.vouchedAt >= m.stateSince
	return m.obs.seen.Idle && (vouched || m.passed(m.stateSince, m.traits.Settle))
}

// pasteObstacle says what on the screen forbids a paste, or "" if nothing does.
func (m *fullScreenMachine) pasteObstacle() string {
	return m.screenObstacle(m.atPrompt() && !m.mayHideTurn() && !m.mayRestore())
}

func (m *fullScreenMachine) publish() {
	seen := m.obs.seen
	working := m.inTurn() && (seen.State != types.StateUnknown || !m.passed(m.stateSince, hookGrace))
	next := m.nextStatus(working, layoutTime, m.pasteObstacle())
	if m.Started && seen.State == types.StateRateLimited && !seen.Idle {
		next.State = seen.State
		next.Detail = seen.Detail
	}
	if next.State == types.StateBusy && next.Detail == "" {
		next.Detail = m.Turn.backgroundDetail()
	}
	m.setStatus(next)
}

// died implements machine.
func (m *fullScreenMachine) died(reason string) {
	if t := m.Turn; t != nil && t.Ended != nil && !t.awaitsReport() {
		m.conclude(*t.Ended, t.EndedAt)
	}
	m.core.died(reason)
}
