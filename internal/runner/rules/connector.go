package rules

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"crux/internal/connector/host"
	"crux/internal/connector/session"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// hostStopTimeout is how long a host may take to stop a turn when it is ordered to.
const hostStopTimeout = 20 * time.Second

// ConnectorMachine has the rules for a connector. Its pane runs a host, which reports what
// it does and takes orders through spools, so crux neither reads the screen nor types.
type ConnectorMachine struct {
	*Agent
	*connectorRecord
	// startOrdered and stopOrdered are the turns that the host was last ordered to start and to stop.
	startOrdered, stopOrdered *turn
	// blockedAt is the time of the last step if the host was waiting for a person then, and 0 otherwise.
	blockedAt time.Duration
	// failure is the reason that the host gave for exiting.
	failure string
}

var connectorSteps = map[session.CallStatus]runner.ToolStep{session.CallRunning: runner.ToolStarted, session.CallFailed: runner.ToolFailed}

// HandleEntry takes in one of the host's entries.
func (m *ConnectorMachine) HandleEntry(entry host.Entry, at time.Time) {
	m.HostStatus = entry.Status
	// By the end of its first turn, a host has tried to resume the conversation that it was given.
	if entry.Status.Conversation != "" && !m.hasFinishedTurn {
		m.warnIfNotResumed(entry.Status.Conversation)
	}
	m.Session = cmp.Or(entry.Status.Conversation, m.Session)
	m.HasStarted = m.HasStarted || m.HostStatus.State == types.StateReady || m.HostStatus.State == types.StateBusy
	isOffer := func(key string) bool { return m.isInPhase(phaseOffered) && key == m.Turn.key() }
	began := entry.Began
	if began != nil {
		m.HostTurn = began.Turn
	}
	switch {
	case began != nil && isOffer(began.Key):
		m.markTaken()
	case began != nil:
		if !m.isFree() {
			m.returnMessage() // a person began a turn first, so the host will refuse the message
		}
		m.beginPersonTurn(began.Prompt)
		m.LastEnding = turnEnding{}
	case isOffer(entry.Refused):
		m.returnMessage()
	case entry.Ended != nil && m.isInPhase(phaseRunning):
		m.endTurn(*entry.Ended, at)
	case entry.Failure != "":
		m.failure = entry.Failure
	case entry.Tool != nil:
		step := cmp.Or(connectorSteps[entry.Tool.Status], runner.ToolEnded)
		m.reportTool(plugins.ToolCall{ID: entry.Tool.Call, Subject: entry.Tool.Text}, step)
	case entry.Answered != nil:
		m.Emit(runner.Answer{Request: m.Dialog, Approved: entry.Answered.Approve, By: entry.Answered.By})
		if m.pending != nil && m.pending.id == m.Dialog.ID {
			m.finishAnswer(nil)
		}
	}
	m.trackQuestion(at)
}

func (m *ConnectorMachine) endTurn(outcome plugins.Outcome, at time.Time) {
	if m.Turn.HasTimedOut && outcome.Ending != types.EndAnswered {
		problem := fmt.Sprintf("the turn was stopped after %s (turn_timeout)", m.settings.Config.TurnTimeout)
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: problem}
	}
	m.Agent.endTurn(outcome, at)
}

// key identifies an attempt at a message to a host.
func (t *turn) key() string { return fmt.Sprintf("%s/%d", t.ID, t.Attempt) }

// HostPID returns the process id that the host last reported.
func (m *ConnectorMachine) HostPID() int { return m.HostStatus.PID }

// Failure returns the reason that the host gave for exiting, or "".
func (m *ConnectorMachine) Failure() string { return m.failure }

// LastEndedTurn returns the number of the host's latest turn that has ended.
func (m *ConnectorMachine) LastEndedTurn() int {
	if m.isInPhase(phaseRunning) {
		return m.HostTurn - 1
	}
	return m.HostTurn
}

func (m *ConnectorMachine) isBlocked() bool { return m.HostStatus.State == types.StateBlocked }

// trackQuestion opens a dialog for each thing that the host is blocked on, and closes the previous one.
func (m *ConnectorMachine) trackQuestion(at time.Time) {
	var id string
	if m.isBlocked() {
		id = m.dialogID(m.HostStatus.Question, m.HostStatus.Detail)
	}
	if id == m.Dialog.ID {
		return
	}
	m.finishAnswer(ErrDialogGone)
	m.closeDialog()
	if id != "" {
		isAnswerable := m.HostStatus.Question > 0
		m.Dialog = runner.Request{
			ID: id, Summary: singleLine(m.HostStatus.Detail), Since: at.Round(0), CanApprove: isAnswerable, CanDeny: isAnswerable,
		}
		m.notifyOfDialog()
	}
}

// Step returns the order to give to the host now, or nil. A runner gives each order once,
// so after a crash the host may get it twice.
func (m *ConnectorMachine) Step(now time.Duration, wall time.Time) *host.Order {
	m.BeginStep(now, wall)
	if m.blockedAt > 0 { // the wait for a person counts toward no timeout
		m.phaseSince = min(m.phaseSince+now-m.blockedAt, now)
		m.startSince = now
	}
	m.blockedAt = 0
	if m.isBlocked() {
		m.blockedAt = now
	}
	order := m.answerQuestion()
	if order == nil {
		order = m.decide()
	}
	m.updateStatus()
	if m.isStarting() || m.isBlocked() || !m.isFree() {
		m.StepBy(now + MaxPollInterval) // for the timeouts
	}
	return order
}

func (m *ConnectorMachine) decide() *host.Order {
	t := m.Turn
	switch {
	case t == nil || t.Phase == phaseInterrupted:
	case t.Phase == phaseWaiting && t.IsCancelled:
		m.Turn = nil
	case t.Phase != phaseRunning && m.startOrdered != t:
		m.startOrdered = t
		m.setPhase(phaseOffered)
		return &host.Order{Deliver: m.delivery()}
	case t.Phase == phaseRunning:
		timeout := m.settings.Config.TurnTimeout
		if timeout > 0 && !t.ShouldStop && !m.isBlocked() && m.hasElapsed(m.phaseSince, timeout) {
			t.ShouldStop = true
			t.HasTimedOut = true
		}
		if t.ShouldStop && m.stopOrdered != t {
			m.stopOrdered = t
			m.interruptedAt = m.now
			return &host.Order{Interrupt: m.HostTurn}
		}
	}
	return nil
}

// HandleOrderError records that the last order did not reach the host, so the next step gives it again.
func (m *ConnectorMachine) HandleOrderError() {
	m.startOrdered = nil
	m.stopOrdered = nil
	m.answeredAt = 0
}

// HasIgnoredStop reports whether the host has not stopped its turn in time after an order to.
func (m *ConnectorMachine) HasIgnoredStop() bool {
	return m.Turn != nil && m.stopOrdered == m.Turn && m.hasElapsed(m.interruptedAt, hostStopTimeout)
}

func (m *ConnectorMachine) delivery() *host.Delivery {
	// The text is "" if the message was cancelled while no runner was up. The host then refuses it.
	delivery := &host.Delivery{Key: m.Turn.key(), After: m.HostTurn, Text: m.messageText()}
	if m.job == nil || m.isRaw() {
		return delivery
	}
	delivery.Sender, delivery.Text, _ = strings.Cut(delivery.Text, "\n")
	if m.job.PreviousAgent == m.settings.Config.Name {
		const note = "(A rate limit or a network error stopped your work on this. If you had begun, continue where you stopped.)\n"
		delivery.Text = note + delivery.Text
	}
	return delivery
}

func (m *ConnectorMachine) answerQuestion() *host.Order {
	m.denyIfOverdue(m.wall.Sub(m.Dialog.Since))
	if m.pending == nil || !m.hasUnansweredDialog() {
		return nil
	}
	if !m.Dialog.CanDeny {
		m.finishAnswer(fmt.Errorf("crux cannot answer this for you: %s", m.Dialog.Summary))
		return nil
	}
	m.answeredAt = m.now
	return &host.Order{Answer: &host.Answer{Question: m.HostStatus.Question, Approve: m.pending.approve, By: m.pending.by}}
}

func (m *ConnectorMachine) isStarting() bool {
	return m.HostStatus.State == "" || m.HostStatus.State == types.StateStarting
}

func (m *ConnectorMachine) updateStatus() {
	t := m.Turn
	next := runner.Status{
		State: cmp.Or(m.HostStatus.State, types.StateStarting), Detail: m.HostStatus.Detail, Draft: m.HostStatus.Draft,
		Pane: m.status.Pane, PID: m.status.PID, Request: m.Dialog,
	}
	if !m.isStarting() {
		m.startSince = m.now
	}
	switch {
	case m.isBlocked():
		next.Obstacle = dialogObstacle
		next.NeedsPerson = true
	case m.isStarting():
		next.Obstacle = startObstacle
		if m.hasElapsed(m.startSince, m.settings.Config.StartTimeout) {
			next.State = types.StateUnknown
			next.Detail = fmt.Sprintf("no session after %s (start_timeout)", m.settings.Config.StartTimeout)
			next.NeedsPerson = true
		}
	case next.State == types.StateBusy || !m.isFree():
		next.State = types.StateBusy
		next.Obstacle = turnObstacle
		if m.isInPhase(phaseOffered) && m.hasElapsed(m.phaseSince, arrivalTimeout) {
			setNotReading(&next)
			next.NeedsPerson = true
		}
	case t != nil:
		next.Obstacle = interruptObstacle(t)
		next.NeedsPerson = true
	case next.Draft:
		next.Obstacle = draftObstacle
		next.NeedsPerson = true
	}
	if next.State == types.StateReady && m.LastEnding.Ending == types.EndFailed {
		next.State = types.StateError
		next.Detail = m.LastEnding.Error
	}
	m.trackStall(&next, m.isBlocked() || next.Draft || m.isInPhase(phaseInterrupted))
	m.SetStatus(next)
}
