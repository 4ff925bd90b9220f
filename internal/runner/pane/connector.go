package pane

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"crux/internal/connector/host"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// hostStopTimeout is how long a host may take to end a turn that it was told to stop.
const hostStopTimeout = 20 * time.Second

// ConnectorMachine holds the rules for a connector. Its pane runs a host, which says
// what it is doing and takes orders, so nothing is read from the screen or typed.
type ConnectorMachine struct {
	*core
	*connectorRecord
	// startOrdered and halted are the turns that the host was last told to start and to stop.
	startOrdered, stopOrdered *turn
	// blockedAt is the last step, if the host waited for a person then; else 0.
	blockedAt time.Duration
	// failure is why the host said that it exits.
	failure string
}

// HandleEntry takes in one of the host's entries.
func (m *ConnectorMachine) HandleEntry(entry host.Entry, at time.Time) {
	m.HostStatus = entry.Status
	// A host has tried the conversation that it was given by the end of its first turn.
	if conversation := entry.Status.Conversation; conversation != "" && !m.hasFinishedTurn {
		m.warnIfNotResumed(conversation)
	}
	m.Session = cmp.Or(entry.Status.Conversation, m.Session)
	m.HasStarted = m.HasStarted || m.HostStatus.State == types.StateReady || m.HostStatus.State == types.StateBusy
	t := m.Turn
	isOffer := func(key string) bool { return t != nil && t.Phase == phaseOffered && key == t.key() }
	began := entry.Began
	if began != nil {
		m.HostTurn = began.Turn
	}
	switch {
	case began != nil && isOffer(began.Key):
		m.markTaken()
	case began != nil:
		if !m.isFree() {
			m.returnMessage() // a person was first, so the host refuses it
		}
		m.beginPersonTurn(began.Prompt)
		m.LastEnding = turnEnding{}
	case isOffer(entry.Refused):
		m.returnMessage()
	case entry.Ended != nil && t != nil && t.Phase == phaseRunning:
		m.endTurn(*entry.Ended, at)
	case entry.Failure != "":
		m.failure = entry.Failure
	case entry.Answered != nil:
		m.emit(runner.Answer{Request: m.Dialog, Approved: entry.Answered.Approve, By: entry.Answered.By})
		if m.pending != nil && m.pending.id == m.Dialog.ID {
			m.settleAnswer(nil)
		}
	}
	m.trackQuestion(at)
}

func (m *ConnectorMachine) endTurn(outcome plugins.Outcome, at time.Time) {
	if m.Turn.HasTimedOut && outcome.Ending != types.EndAnswered {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: fmt.Sprintf("the turn was stopped after %s (turn_timeout)", m.config.TurnTimeout)}
	}
	m.core.endTurn(outcome, at)
}

// key names an attempt at a message to a host.
func (t *turn) key() string { return fmt.Sprintf("%s/%d", t.ID, t.Attempt) }

func (m *ConnectorMachine) isBlocked() bool { return m.HostStatus.State == types.StateBlocked }

// trackQuestion gives each thing that the host is blocked on an id.
func (m *ConnectorMachine) trackQuestion(at time.Time) {
	var id string
	if m.isBlocked() {
		id = m.dialogID(m.HostStatus.Question, m.HostStatus.Detail)
	}
	if id == m.Dialog.ID {
		return
	}
	m.settleAnswer(ErrDialogGone)
	m.closeDialog()
	if id != "" {
		answerable := m.HostStatus.Question > 0
		m.Dialog = runner.Request{ID: id, Summary: singleLine(m.HostStatus.Detail), Since: at.Round(0), CanApprove: answerable, CanDeny: answerable}
		m.notifyOfDialog()
	}
}

// step returns the order to give now, if any. Each is given once by a runner, and
// so once more after a crash.
func (m *ConnectorMachine) step(now time.Duration, wall time.Time) *host.Order {
	m.beginStep(now, wall)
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
	m.UpdateStatus()
	if m.isStarting() || m.isBlocked() || !m.isFree() {
		m.stepBy(now + MaxPollInterval) // for the timeouts
	}
	return order
}

func (m *ConnectorMachine) decide() *host.Order {
	switch t := m.Turn; {
	case t == nil || t.Phase == phaseInterrupted:
	case t.Phase == phaseWaiting && t.IsCancelled:
		m.Turn = nil
	case t.Phase != phaseRunning && m.startOrdered != t:
		m.startOrdered = t
		m.setPhase(phaseOffered)
		return &host.Order{Deliver: m.delivery()}
	case t.Phase == phaseRunning:
		if limit := m.config.TurnTimeout; limit > 0 && !t.ShouldStop && !m.isBlocked() && m.hasElapsed(m.phaseSince, limit) {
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

// HandleOrderError has the next step give its order again.
func (m *ConnectorMachine) HandleOrderError() {
	m.startOrdered = nil
	m.stopOrdered = nil
	m.answeredAt = 0
}

// HasIgnoredStop reports a host that has not stopped its turn when told to.
func (m *ConnectorMachine) HasIgnoredStop() bool {
	return m.Turn != nil && m.stopOrdered == m.Turn && m.hasElapsed(m.interruptedAt, hostStopTimeout)
}

func (m *ConnectorMachine) delivery() *host.Delivery {
	// The text is "" if the message was cancelled while no runner was up; the host answers all the same.
	delivery := &host.Delivery{Key: m.Turn.key(), After: m.HostTurn, Text: m.messageText()}
	if m.job == nil || m.isRaw() {
		return delivery
	}
	delivery.Sender, delivery.Text, _ = strings.Cut(delivery.Text, "\n")
	if m.job.Previous == m.config.Name {
		delivery.Text = "(A rate limit or a network error stopped your work on this. If you had begun, continue where you stopped.)\n" + delivery.Text
	}
	return delivery
}

func (m *ConnectorMachine) answerQuestion() *host.Order {
	m.denyIfOverdue(m.wall.Sub(m.Dialog.Since))
	if m.pending == nil || !m.hasUnansweredDialog() {
		return nil
	}
	if !m.Dialog.CanDeny {
		m.settleAnswer(fmt.Errorf("crux cannot answer this for you: %s", m.Dialog.Summary))
		return nil
	}
	m.answeredAt = m.now
	return &host.Order{Answer: &host.Answer{Question: m.HostStatus.Question, Approve: m.pending.approve, By: m.pending.by}}
}

func (m *ConnectorMachine) isStarting() bool {
	return m.HostStatus.State == "" || m.HostStatus.State == types.StateStarting
}

func (m *ConnectorMachine) UpdateStatus() {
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
		if m.hasElapsed(m.startSince, m.config.StartTimeout) {
			next.State = types.StateUnknown
			next.Detail = fmt.Sprintf("no session after %s (start_timeout)", m.config.StartTimeout)
			next.NeedsPerson = true
		}
	case next.State == types.StateBusy || !m.isFree():
		next.State = types.StateBusy
		next.Obstacle = turnObstacle
		if t != nil && t.Phase == phaseOffered && m.hasElapsed(m.phaseSince, arrivalTimeout) {
			next.Detail = notReadingDetail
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
	m.setStatus(next)
}
