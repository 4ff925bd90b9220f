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

// stopPatience is how long a host may take to end a turn that it was told to stop.
const stopPatience = 20 * time.Second

// connectorMachine holds the rules for a connector. Its pane runs a host, which says
// what it is doing and takes orders, so nothing is read from the screen or typed.
type connectorMachine struct {
	*core
	*connectorRecord
	// ordered and halted are the turns that the host was last told to start and to stop.
	ordered, halted *turn
	// blockedAt is the last step, if the host waited for a person then; else 0.
	blockedAt time.Duration
	// failure is why the host said that it exits.
	failure string
}

// handleEntry takes in one of the host's entries.
func (m *connectorMachine) handleEntry(entry host.Entry, at time.Time) {
	m.Host = entry.Status
	// A host has tried the conversation that it was given by the end of its first turn.
	if conversation := entry.Status.Conversation; conversation != "" && !m.finishedTurn {
		m.noteResume(conversation)
	}
	m.Session = cmp.Or(entry.Status.Conversation, m.Session)
	m.Started = m.Started || m.Host.State == types.StateReady || m.Host.State == types.StateBusy
	t := m.Turn
	isOffer := func(key string) bool { return t != nil && t.Phase == offered && key == t.key() }
	began := entry.Began
	if began != nil {
		m.Turns = began.Turn
	}
	switch {
	case began != nil && isOffer(began.Key):
		m.take()
	case began != nil:
		if !m.free() {
			m.giveBack() // a person was first, so the host refuses it
		}
		m.beginOwn(began.Prompt)
		m.Last = ending{}
	case isOffer(entry.Refused):
		m.giveBack()
	case entry.Ended != nil && t != nil && t.Phase == running:
		m.conclude(*entry.Ended, at)
	case entry.Failure != "":
		m.failure = entry.Failure
	case entry.Answered != nil:
		m.emit(runner.Answer{Request: m.Dialog, Approved: entry.Answered.Approve, By: entry.Answered.By})
		if m.pending != nil && m.pending.id == m.Dialog.ID {
			m.settleAnswer(nil)
		}
	}
	m.watchQuestion(at)
}

func (m *connectorMachine) conclude(outcome plugins.Outcome, at time.Time) {
	if m.Turn.TimedOut && outcome.Ending != types.EndAnswered {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: fmt.Sprintf("the turn was stopped after %s (turn_timeout)", m.agent.TurnTimeout)}
	}
	m.core.conclude(outcome, at)
}

// key names an attempt at a message to a host.
func (t *turn) key() string { return fmt.Sprintf("%s/%d", t.ID, t.Attempt) }

func (m *connectorMachine) blocked() bool { return m.Host.State == types.StateBlocked }

// watchQuestion gives each thing that the host is blocked on an id.
func (m *connectorMachine) watchQuestion(at time.Time) {
	var id string
	if m.blocked() {
		id = m.dialogID(m.Host.Question, m.Host.Detail)
	}
	if id == m.Dialog.ID {
		return
	}
	m.settleAnswer(errGoneDialog)
	m.closeDialog()
	if id != "" {
		answerable := m.Host.Question > 0
		m.Dialog = runner.Request{ID: id, Summary: requestLine(m.Host.Detail), Since: at.Round(0), CanApprove: answerable, CanDeny: answerable}
		m.askPerson()
	}
}

// step returns the order to give now, if any. Each is given once by a runner, and
// so once more after a crash.
func (m *connectorMachine) step(now time.Duration, wall time.Time) *host.Order {
	m.beginStep(now, wall)
	if m.blockedAt > 0 { // the wait for a person counts toward no timeout
		m.phaseSince = min(m.phaseSince+now-m.blockedAt, now)
		m.startSince = now
	}
	m.blockedAt = 0
	if m.blocked() {
		m.blockedAt = now
	}
	order := m.answerQuestion()
	if order == nil {
		order = m.decide()
	}
	m.publish()
	if m.starting() || m.blocked() || !m.free() {
		m.lookAt(now + longestTick) // for the timeouts
	}
	return order
}

func (m *connectorMachine) decide() *host.Order {
	switch t := m.Turn; {
	case t == nil || t.Phase == interrupted:
	case t.Phase == waiting && t.Cancelled:
		m.Turn = nil
	case t.Phase != running && m.ordered != t:
		m.ordered = t
		m.enter(offered)
		return &host.Order{Deliver: m.delivery()}
	case t.Phase == running:
		if limit := m.agent.TurnTimeout; limit > 0 && !t.Stop && !m.blocked() && m.passed(m.phaseSince, limit) {
			t.Stop = true
			t.TimedOut = true
		}
		if t.Stop && m.halted != t {
			m.halted = t
			m.stoppedAt = m.now
			return &host.Order{Interrupt: m.Turns}
		}
	}
	return nil
}

// orderLost has the next step give its order again.
func (m *connectorMachine) orderLost() {
	m.ordered = nil
	m.halted = nil
	m.answeredAt = 0
}

// deaf reports a host that has not stopped its turn when told to.
func (m *connectorMachine) deaf() bool {
	return m.Turn != nil && m.halted == m.Turn && m.passed(m.stoppedAt, stopPatience)
}

func (m *connectorMachine) delivery() *host.Delivery {
	// The text is "" if the message was cancelled while no runner was up; the host answers all the same.
	delivery := &host.Delivery{Key: m.Turn.key(), After: m.Turns, Text: m.prompt()}
	if m.job == nil || m.raw() {
		return delivery
	}
	delivery.Sender, delivery.Text, _ = strings.Cut(delivery.Text, "\n")
	if m.job.Previous == m.agent.Name {
		delivery.Text = "(A rate limit or a network error stopped your work on this. If you had begun, continue where you stopped.)\n" + delivery.Text
	}
	return delivery
}

func (m *connectorMachine) answerQuestion() *host.Order {
	m.denyIfOverdue(m.wall.Sub(m.Dialog.Since))
	if m.pending == nil || !m.awaitsAnswer() {
		return nil
	}
	if !m.Dialog.CanDeny {
		m.settleAnswer(fmt.Errorf("crux cannot answer this for you: %s", m.Dialog.Summary))
		return nil
	}
	m.answeredAt = m.now
	return &host.Order{Answer: &host.Answer{Question: m.Host.Question, Approve: m.pending.approve, By: m.pending.by}}
}

func (m *connectorMachine) starting() bool {
	return m.Host.State == "" || m.Host.State == types.StateStarting
}

func (m *connectorMachine) publish() {
	t := m.Turn
	next := runner.Status{
		State: cmp.Or(m.Host.State, types.StateStarting), Detail: m.Host.Detail, Draft: m.Host.Draft,
		Pane: m.status.Pane, PID: m.status.PID, Request: m.Dialog,
	}
	if !m.starting() {
		m.startSince = m.now
	}
	switch {
	case m.blocked():
		next.Obstacle = dialogObstacle
		next.NeedsPerson = true
	case m.starting():
		next.Obstacle = startObstacle
		if m.passed(m.startSince, m.agent.StartTimeout) {
			next.State = types.StateUnknown
			next.Detail = fmt.Sprintf("no session after %s (start_timeout)", m.agent.StartTimeout)
			next.NeedsPerson = true
		}
	case next.State == types.StateBusy || !m.free():
		next.State = types.StateBusy
		next.Obstacle = turnObstacle
		if t != nil && t.Phase == offered && m.passed(m.phaseSince, arrivalTimeout) {
			next.Detail = notReading
			next.NeedsPerson = true
		}
	case t != nil:
		next.Obstacle = interruptObstacle(t)
		next.NeedsPerson = true
	case next.Draft:
		next.Obstacle = draftObstacle
		next.NeedsPerson = true
	}
	if next.State == types.StateReady && m.Last.Ending == types.EndFailed {
		next.State = types.StateError
		next.Detail = m.Last.Error
	}
	m.setStatus(next)
}
