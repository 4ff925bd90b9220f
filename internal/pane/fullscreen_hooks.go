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
		m.closeEndedTurn()
		m.handleTurnStart(s)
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

func (m *fullScreenMachine) handleTurnStart(s signal) {
	t := m.Turn
	switch {
	case m.free():
		m.beginOwn(s.Prompt)
	case t.Confirmed:
		m.queued = s.Prompt
		return
	case t.Own:
		t.Prompt = s.Prompt
	case t.Phase == waiting || !strings.Contains(squeeze(s.Prompt), squeeze(m.senderLine())):
		m.giveBack() // a person sent something else
		m.beginOwn(s.Prompt)
	case t.Phase != running:
		m.take()
	}
	m.Turn.Confirmed = true
}

func (m *fullScreenMachine) handleTurnEnd(s signal) {
	if !s.Continued {
		m.closeEndedTurn()
		if m.free() {
			m.beginOwn(m.queued)
		}
	}
	// An end with no start is a late word on a turn that the screen has ended.
	if t := m.Turn; t != nil && t.Phase == running && (t.Confirmed || t.Own) {
		t.Ended = &s.Outcome
		t.EndedAt = s.time
	}
}
