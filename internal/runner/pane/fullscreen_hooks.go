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

func (m *fullScreenMachine) handleSignal(s signal) {
	m.Hooked = true
	m.Session = cmp.Or(s.Session, m.Session)
	switch s.Kind {
	case plugins.SessionStarted:
		m.meterAt = m.now // its context may have been cleared or compacted
	case plugins.TurnStarted:
		if s.Unprompted {
			m.handleWake()
		} else {
			m.handleTurnStart(s.Prompt)
		}
	case plugins.TurnEnded:
		m.handleTurnEnd(s)
	case plugins.PermissionRequested:
		m.Requests = append(m.Requests, reportedRequest{ToolCall: s.Tool, At: s.time})
	case plugins.ToolStarted:
		m.reportTool(s.Tool, runner.ToolStarted)
	case plugins.ToolEnded:
		m.handleToolEnd(s.Tool)
	}
}

func (m *fullScreenMachine) handleToolEnd(call plugins.ToolCall) {
	m.dropRequestFor(call)
	if call.Detached && m.Turn != nil {
		m.Turn.Extended = true // work that ends just before the answer is listed nowhere, and still wakes the agent
	}
	if call.Failed {
		m.reportTool(call, runner.ToolFailed)
	} else {
		m.reportTool(call, runner.ToolEnded)
	}
}

func (m *fullScreenMachine) reportTool(call plugins.ToolCall, step runner.ToolStep) {
	use := runner.ToolUse{Call: call.ID, Tool: call.Name, Subject: call.Subject, Step: step}
	if m.Turn != nil && m.Turn.Phase == running {
		use.Message = m.Turn.ID
	}
	m.emit(use)
}

// closeEndedTurn stops waiting for the screen to agree, as the agent is on to another turn.
func (m *fullScreenMachine) closeEndedTurn() {
	if t := m.Turn; t != nil && t.Ended != nil {
		m.conclude(*t.Ended, t.EndedAt)
	}
}

// handleWake takes the start of a turn that nobody prompted.
func (m *fullScreenMachine) handleWake() {
	if t := m.Turn; t != nil && t.Ended != nil && t.Extended {
		m.reopen()
		return
	}
	m.closeEndedTurn()
	switch {
	case m.free():
		m.beginOwn("")
		m.Turn.Confirmed = true
		m.Woken = true
	case !m.Turn.Confirmed:
		m.Woken = true // a message on its way in stays so, and is queued behind this turn
	}
}

func (m *fullScreenMachine) handleTurnStart(prompt string) {
	if t := m.Turn; t != nil && t.Ended != nil && t.awaitsReport() {
		t.Aside = prompt
		m.reopen()
		return
	}
	m.closeEndedTurn()
	t := m.Turn
	switch {
	case m.free():
		m.beginOwn(prompt)
	case t.Confirmed:
		m.queued = prompt
		return
	case t.Own:
		t.Prompt = prompt
	case t.Phase != waiting && strings.Contains(squeeze(prompt), squeeze(m.senderLine())):
		t.Extended = m.Woken
		if t.Phase != running {
			m.take()
		}
	case t.Enters > 0 && !t.Touched:
		m.Woken = true // the message has gone in too, so giving it back would run it twice
		return
	default:
		m.giveBack() // a person sent something else
		m.beginOwn(prompt)
	}
	m.Turn.Confirmed = true
}

func (m *fullScreenMachine) handleTurnEnd(s signal) {
	if !s.Continued && (m.Turn == nil || !m.Turn.Extended) {
		m.closeEndedTurn()
		if m.free() {
			m.beginOwn(m.queued)
		}
	}
	t := m.Turn
	if m.Woken && (t == nil || !t.Extended) {
		m.tellLateAnswer(s.Outcome)
	}
	m.Woken = false
	// An end with no start is a late word on a turn that the screen has ended.
	if t == nil || t.Phase != running || !t.Confirmed && !t.Own {
		return
	}
	if t.Aside != "" {
		m.emit(runner.OwnTurn{Prompt: t.Aside, Report: m.reportOf(s.Outcome, s.time)})
		t.Aside = ""
	}
	t.Ended = &s.Outcome
	t.EndedAt = s.time
	m.noteBackground(t, s.Background)
}
