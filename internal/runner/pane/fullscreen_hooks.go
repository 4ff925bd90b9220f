package pane

import (
	"cmp"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/plugins"
)

// signal is what one of the agent's hooks reported, and when.
type signal struct {
	plugins.Signal
	time time.Time
}

func (m *FullScreenMachine) handleSignal(s signal) {
	m.HasHooks = true
	m.Session = cmp.Or(s.Session, m.Session)
	switch s.Kind {
	case plugins.SessionStarted:
		m.usageRequestedAt = m.now // its context may have been cleared or compacted
	case plugins.TurnStarted:
		if s.Unprompted {
			m.handleSelfStart()
		} else {
			m.handleTurnStart(s.Prompt)
		}
	case plugins.TurnEnded:
		m.handleTurnEnd(s)
	case plugins.PermissionRequested:
		m.Requests = append(m.Requests, hookRequest{ToolCall: s.Tool, At: s.time})
	case plugins.ToolStarted:
		m.reportTool(s.Tool, runner.ToolStarted)
	case plugins.ToolEnded:
		m.handleToolEnd(s.Tool)
	}
}

func (m *FullScreenMachine) handleToolEnd(call plugins.ToolCall) {
	m.dropRequestFor(call)
	if call.Detached && m.Turn != nil {
		m.Turn.MayContinue = true // work that ends just before the answer is listed nowhere, and still wakes the agent
	}
	if call.Failed {
		m.reportTool(call, runner.ToolFailed)
	} else {
		m.reportTool(call, runner.ToolEnded)
	}
}

func (m *FullScreenMachine) reportTool(call plugins.ToolCall, step runner.ToolStep) {
	use := runner.ToolUse{Call: call.ID, Tool: call.Name, Subject: call.Subject, Step: step}
	if m.Turn != nil && m.Turn.Phase == phaseRunning {
		use.Message = m.Turn.ID
	}
	m.emit(use)
}

// closeEndedTurn stops waiting for the screen to agree, as the agent is on to another turn.
func (m *FullScreenMachine) closeEndedTurn() {
	if t := m.Turn; t != nil && t.HookOutcome != nil {
		m.endTurn(*t.HookOutcome, t.EndedAt)
	}
}

// handleSelfStart takes the start of a turn that nobody prompted.
func (m *FullScreenMachine) handleSelfStart() {
	if t := m.Turn; t != nil && t.HookOutcome != nil && t.MayContinue {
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
		m.IsSelfStarted = true // a message on its way in stays so, and is queued behind this turn
	}
}

func (m *FullScreenMachine) handleTurnStart(prompt string) {
	if t := m.Turn; t != nil && t.HookOutcome != nil && t.awaitsFiniteTask() {
		t.SidePrompt = prompt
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
		m.IsSelfStarted = true // the message has gone in too, so giving it back would run it twice
		return
	default:
		m.returnMessage() // a person sent something else
		m.beginPersonTurn(prompt)
	}
	m.Turn.IsConfirmed = true
}

func (m *FullScreenMachine) handleTurnEnd(s signal) {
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
	// An end with no start is a late word on a turn that the screen has ended.
	if t == nil || t.Phase != phaseRunning || !t.IsConfirmed && !t.IsByPerson {
		return
	}
	if t.SidePrompt != "" {
		m.emit(runner.OwnTurn{Prompt: t.SidePrompt, Report: m.reportOf(s.Outcome, s.time)})
		t.SidePrompt = ""
	}
	t.HookOutcome = &s.Outcome
	t.EndedAt = s.time
	m.recordBackground(t, s.Background)
}
