package rules

import (
	"cmp"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/plugins"
)

// Signal is what one of the agent's hooks reported, and when.
type Signal struct {
	plugins.Signal
	Time time.Time
}

// HandleSignal takes in what a hook has reported.
func (m *FullScreenMachine) HandleSignal(s Signal) {
	m.HasHooks = true
	m.noteProgress()
	m.Session = cmp.Or(s.Session, m.Session)
	switch s.Kind {
	case plugins.SessionStarted:
		m.requestUsage() // its context may have been cleared or compacted
	case plugins.TurnStarted:
		if s.Unprompted {
			m.handleSelfStart()
		} else {
			m.handleTurnStart(s.Prompt)
		}
	case plugins.TurnEnded:
		m.handleTurnEnd(s)
	case plugins.PermissionRequested:
		m.Requests = append(m.Requests, hookRequest{ToolCall: s.Tool, At: s.Time})
	case plugins.ToolStarted:
		m.reportTool(s.Tool, runner.ToolStarted)
	case plugins.ToolEnded:
		m.handleToolEnd(s.Tool)
	}
}

func (m *FullScreenMachine) handleToolEnd(call plugins.ToolCall) {
	m.dropRequestFor(call)
	if call.Detached && m.Turn != nil {
		// Background work that ends just before the answer is not listed with it, but still wakes the agent.
		m.Turn.MayContinue = true
	}
	if call.Failed {
		m.reportTool(call, runner.ToolFailed)
		return
	}
	m.reportTool(call, runner.ToolEnded)
	if m.Turn != nil && m.Turn.DenialCount > 0 {
		m.Turn.noteTried(call.Name + ": " + singleLine(call.Subject))
	}
}

// closeEndedTurn ends a turn that a hook has ended, without waiting for the screen, as another turn has begun.
func (m *FullScreenMachine) closeEndedTurn() {
	if m.hasHookOutcome() {
		m.endTurnAsReported()
	}
}

// hasHookOutcome reports whether there is a turn, and a hook has reported its end.
func (m *FullScreenMachine) hasHookOutcome() bool { return m.Turn != nil && m.Turn.HookOutcome != nil }

// endTurnAsReported ends the turn with the outcome that its hook reported.
func (m *FullScreenMachine) endTurnAsReported() { m.endTurn(*m.Turn.HookOutcome, m.Turn.EndedAt) }

// handleSelfStart handles the start of a turn that nobody prompted.
func (m *FullScreenMachine) handleSelfStart() {
	if m.hasHookOutcome() && m.Turn.MayContinue {
		m.reopenTurn()
		return
	}
	m.closeEndedTurn()
	switch {
	case m.isFree():
		m.beginPersonTurn("")
		m.Turn.IsConfirmed = true
		m.IsSelfStarted = true
	case !m.Turn.IsConfirmed:
		m.IsSelfStarted = true // a message that is being delivered gets queued behind this turn
	}
}

func (m *FullScreenMachine) handleTurnStart(prompt string) {
	if m.hasHookOutcome() && m.Turn.awaitsFiniteTask() {
		m.Turn.SidePrompt = prompt
		m.reopenTurn()
		return
	}
	m.closeEndedTurn()
	t := m.Turn
	switch {
	case m.isFree():
		m.beginPersonTurn(prompt)
	case t.IsConfirmed:
		m.queuedPrompt = prompt
		return
	case t.IsByPerson:
		t.Prompt = prompt
	case t.Phase != phaseWaiting && strings.Contains(stripSpace(prompt), stripSpace(m.senderLine())):
		t.MayContinue = m.IsSelfStarted
		if t.Phase != phaseRunning {
			m.markTaken()
		}
	case t.EnterCount > 0 && !t.IsEdited:
		m.IsSelfStarted = true // the message was submitted too, so returning it would run it twice
		return
	default:
		m.returnMessage() // a person sent something else
		m.beginPersonTurn(prompt)
	}
	m.Turn.IsConfirmed = true
}

func (m *FullScreenMachine) handleTurnEnd(s Signal) {
	if !s.Continued && (m.Turn == nil || !m.Turn.MayContinue) {
		m.closeEndedTurn()
		if m.isFree() {
			m.beginPersonTurn(m.queuedPrompt)
		}
	}
	t := m.Turn
	if m.IsSelfStarted && (t == nil || !t.MayContinue) {
		m.notifyOfLateAnswer(s.Outcome)
	}
	m.IsSelfStarted = false
	// An end with no start is a late report of a turn that was already ended by the screen.
	if t == nil || t.Phase != phaseRunning || !t.IsConfirmed && !t.IsByPerson {
		return
	}
	if t.SidePrompt != "" {
		m.Emit(runner.PersonTurn{Prompt: t.SidePrompt, Report: m.reportOf(s.Outcome, s.Time)})
		t.SidePrompt = ""
	}
	t.HookOutcome = &s.Outcome
	t.EndedAt = s.Time
	m.recordBackground(t, s.Background)
}
