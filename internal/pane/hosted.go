package pane

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"crux/internal/host"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// These are the rules for a connector. Its pane runs a host, which says what it
// is doing and takes orders, so nothing is read from the screen or typed.

// stopPatience is how long a host may take to end a turn that it was told to stop.
const stopPatience = 20 * time.Second

// hearHost takes in one of the host's entries.
func (m *machine) hearHost(entry host.Entry, at time.Time) {
	m.Host, m.Session = entry.Status, cmp.Or(entry.Status.Conversation, m.Session)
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
			m.finish(runner.Report{Result: runner.Returned}) // a person was first, so the host refuses it
		}
		m.beginOwn(began.Prompt)
		m.Last = ending{}
	case isOffer(entry.Refused):
		m.finish(runner.Report{Result: runner.Returned})
	case entry.Ended != nil && t != nil && t.Phase == running:
		m.concludeHosted(*entry.Ended, at)
	case entry.Failure != "":
		m.failure = entry.Failure
	case entry.Answered != nil:
		m.emit(runner.Answer{Request: m.Dialog, Approved: entry.Answered.Approve, By: entry.Answered.By})
		if m.wish != nil && m.wish.id == m.Dialog.ID {
			m.refuseWish(nil)
		}
	}
	m.watchQuestion(at)
}

func (m *machine) concludeHosted(outcome plugins.Outcome, at time.Time) {
	if m.Turn.TimedOut && outcome.Ending != types.EndAnswered {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: fmt.Sprintf("the turn was stopped after %s (turn_timeout)", m.agent.TurnTimeout)}
	}
	m.conclude(outcome, at)
}

// key names an attempt at a message to a host.
func (t *turn) key() string { return fmt.Sprintf("%s/%d", t.ID, t.Attempt) }

// watchQuestion gives each thing that the host is blocked on an id.
func (m *machine) watchQuestion(at time.Time) {
	id := "a" + project.Key(fmt.Sprint(m.Tag, m.Host.Question, m.Host.Detail))[:5]
	if m.Host.State != types.StateBlocked {
		id = ""
	}
	if id == m.Dialog.ID {
		return
	}
	m.refuseWish(errGoneDialog)
	if m.Dialog, m.answeredAt = (runner.Request{}), 0; id != "" {
		answerable := m.Host.Question > 0
		m.Dialog = runner.Request{ID: id, Summary: m.Host.Detail, Since: at.Round(0), CanApprove: answerable, CanDeny: answerable}
		m.askPerson()
	}
}

// stepHosted returns the order to give now, if any. Each is given once by a
// runner, and so once more after a crash.
func (m *machine) stepHosted(now time.Duration, wall time.Time) (order *host.Order) {
	if m.blockedAt > 0 { // the wait for a person counts toward no timeout
		m.phaseSince, m.startSince = min(m.phaseSince+now-m.blockedAt, now), now
	}
	if m.in.now, m.in.wall, m.blockedAt = now, wall, 0; m.Host.State == types.StateBlocked {
		m.blockedAt = now
	}
	defer m.publishHosted()
	if order = m.answerQuestion(); order != nil {
		return order
	}
	switch t := m.Turn; {
	case t == nil || t.Phase == interrupted:
	case t.Phase == waiting && t.Cancelled:
		m.Turn = nil
	case t.Phase != running && m.ordered != t:
		m.ordered = t
		m.enter(offered)
		return &host.Order{Deliver: m.delivery()}
	case t.Phase == running:
		if limit := m.agent.TurnTimeout; limit > 0 && !t.Stop && m.Host.State != types.StateBlocked && m.passed(m.phaseSince, limit) {
			t.Stop, t.TimedOut = true, true
		}
		if t.Stop && m.halted != t {
			m.halted, m.stopSince = t, now
			return &host.Order{Interrupt: m.Turns}
		}
	}
	return nil
}

// deaf reports a host that has not stopped its turn when told to.
func (m *machine) deaf() bool {
	return m.Turn != nil && m.halted == m.Turn && m.passed(m.stopSince, stopPatience)
}

func (m *machine) delivery() *host.Delivery {
	delivery := &host.Delivery{Key: m.Turn.key(), After: m.Turns}
	if m.job == nil { // cancelled while no runner was up; the host answers all the same
		return delivery
	}
	if delivery.Text = m.prompts()[0]; !m.raw() {
		delivery.Sender, delivery.Text, _ = strings.Cut(delivery.Text, "\n")
		if m.job.Previous == m.agent.Name {
			delivery.Text = "(A rate limit or a network error stopped your work on this. If you had begun, continue where you stopped.)\n" + delivery.Text
		}
	}
	return delivery
}

func (m *machine) answerQuestion() *host.Order {
	if m.Dialog.ID == "" || m.answeredAt > 0 {
		return nil
	}
	if after := m.agent.DenyAfter; m.wish == nil && m.Dialog.CanDeny && after > 0 && m.passed(m.in.now-m.in.wall.Sub(m.Dialog.Since), after) {
		m.wish = &wish{id: m.Dialog.ID, by: "deny_after"}
	}
	if m.wish != nil && !m.Dialog.CanDeny {
		m.refuseWish(fmt.Errorf("crux cannot answer this for you: %s", m.Dialog.Summary))
	}
	if m.wish == nil {
		return nil
	}
	m.answeredAt = m.in.now
	return &host.Order{Answer: &host.Answer{Question: m.Host.Question, Approve: m.wish.approve, By: m.wish.by}}
}

func (m *machine) publishHosted() {
	t := m.Turn
	next := runner.Status{
		State: cmp.Or(m.Host.State, types.StateStarting), Detail: m.Host.Detail, Draft: m.Host.Draft,
		Pane: m.status.Pane, PID: m.status.PID, Request: m.Dialog,
	}
	if next.State != types.StateStarting {
		m.startSince = m.in.now
	}
	switch {
	case next.State == types.StateBlocked:
		next.Obstacle, next.NeedsPerson = "a dialog is waiting for a person", true
	case next.State == types.StateStarting:
		if next.Obstacle = "the agent is starting"; m.passed(m.startSince, m.agent.StartTimeout) {
			next.State, next.Detail, next.NeedsPerson = types.StateUnknown, fmt.Sprintf("no session after %s (start_timeout)", m.agent.StartTimeout), true
		}
	case next.State == types.StateBusy || t != nil && t.Phase != interrupted:
		next.State, next.Obstacle = types.StateBusy, "a turn is running"
		if t != nil && t.Phase == offered && m.passed(m.phaseSince, arrivalTimeout) {
			next.Detail, next.NeedsPerson = notReading, true
		}
	case t != nil:
		next.Obstacle, next.NeedsPerson = "a person interrupted message "+t.ID, true
	case next.Draft:
		next.Obstacle, next.NeedsPerson = draftObstacle, true
	}
	if next.State == types.StateReady && m.Last.Ending == types.EndFailed {
		next.State, next.Detail = types.StateError, m.Last.Error
	}
	m.setStatus(next)
}
