package pane

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"crux/internal/project"
	"crux/internal/runner"
	"crux/pkg/types"
)

const (
	// dialogDeafness covers the first moments of a dialog, in which agents ignore keys.
	dialogDeafness = 700 * time.Millisecond
	// dialogFilling is how long a request that cannot be approved may just be
	// incomplete: OpenCode draws the dialog before it has the command.
	dialogFilling = 2 * time.Second
	// dialogClosing is how long an answered dialog may stay. After that it counts
	// as a new one, since an agent can ask the same thing twice in a row.
	dialogClosing = 2 * time.Second
	// denialEcho is how soon after a denial the end of a turn is put down to it.
	denialEcho = 15 * time.Second
	// carriedOn is how long an agent must work after a denial to have got over it.
	carriedOn  = 5 * time.Second
	maxDenials = 3

	stoppedByDenial = "the agent stopped because its request was denied"
)

var errGoneDialog = errors.New("that dialog is no longer showing; `crux approvals` lists those that are")

// wish is an answer that has been asked for and not yet given.
type wish struct {
	id      string
	approve bool
	by      string
	// done, if set, has room for the result.
	done chan<- error
}

// watchDialog gives each showing of a dialog an id, so that an answer meant for
// one can never reach the next.
func (m *machine) watchDialog() {
	seen := m.in.seen
	if t := m.Turn; t != nil && !t.DeniedAt.IsZero() && isWorking(seen) && m.passed(m.stateSince, carriedOn) {
		t.DeniedAt = time.Time{}
	}
	if !isDialog(seen) {
		if seen.State != types.StateUnknown || !m.traits.FullScreen || m.passed(m.stateSince, redrawTime) {
			m.Dialog, m.answeredAt = runner.Request{}, 0
		}
		return
	}
	next := runner.Request{Summary: seen.Detail, Since: m.in.wall.Round(0)}
	if request := seen.Request; request != nil {
		next.Summary, next.CanApprove, next.CanDeny = request.Summary, request.Approve != nil, request.Deny != nil
	}
	if m.Dialog.ID != "" && m.sameDialog(next) && (m.answeredAt == 0 || !m.passed(m.answeredAt, dialogClosing)) {
		return
	}
	if m.Dialog, m.answeredAt = (runner.Request{}), 0; !m.settled() {
		return
	}
	if m.traits.FullScreen && next.CanDeny && !next.CanApprove && !m.passed(m.stateSince, dialogFilling) {
		return
	}
	m.Dialogs++
	next.ID = "a" + project.Key(fmt.Sprint(m.Tag, m.Dialogs))[:5]
	m.Dialog, m.Asked = next, m.in.at
	// A menu in a started agent, with no turn, is one that a person has just opened.
	if seen.Request != nil || !m.Started || !m.free() {
		m.askPerson()
	}
}

func (m *machine) askPerson() {
	text := "needs a person: " + m.Dialog.Summary
	if m.Dialog.CanApprove && m.Dialog.CanDeny {
		text += fmt.Sprintf(" (`crux approve %s` or `crux deny %[1]s`)", m.Dialog.ID)
	}
	m.emit(runner.Notice{Cause: types.CauseBlocked, Text: text})
}

// sameDialog goes by place for a line-based agent, which asks "Proceed?" about
// anything, and shows what a person types as part of the question.
func (m *machine) sameDialog(next runner.Request) bool {
	at, asked := m.in.at, m.Asked
	if m.traits.FullScreen {
		return squeeze(next.Summary) == squeeze(m.Dialog.Summary)
	}
	return strings.HasPrefix(squeeze(next.Summary), squeeze(m.Dialog.Summary)) && (at.Row == asked.Row || at.Width != asked.Width && at.Above == asked.Above)
}

// answerObstacle says what forbids crux's keys in a dialog, or "" if nothing does.
func (m *machine) answerObstacle() string {
	switch {
	case m.in.inMode || m.in.inputOff:
		return m.screenObstacle()
	case !m.traits.FullScreen && m.in.at.Text != m.Asked.Text:
		return "a person has begun to type an answer; finish or clear it in the pane"
	}
	return ""
}

func (m *machine) wishFor(w *wish) {
	if m.wish != nil {
		w.done <- errors.New("another answer to that dialog is on its way")
	} else if m.wish = w; m.Dialog.ID != w.id {
		m.refuseWish(errGoneDialog)
	}
}

func (m *machine) refuseWish(err error) {
	if m.wish != nil && m.wish.done != nil {
		m.wish.done <- err
	}
	m.wish = nil
}

// answerDialog presses the keys of a wish, on the dialog that it was made for.
func (m *machine) answerDialog() action {
	open, obstacle := m.Dialog.ID != "" && m.answeredAt == 0, m.answerObstacle()
	age := m.in.wall.Sub(m.Dialog.Since)
	unattended := min(age, m.in.wall.Sub(m.movedAt))
	if after := m.agent.DenyAfter; m.wish == nil && open && m.Dialog.CanDeny && after > 0 && obstacle == "" && m.passed(m.in.now-unattended, after) {
		m.wish = &wish{id: m.Dialog.ID, by: "deny_after"}
	}
	if m.wish == nil {
		return action{}
	}
	var keys []string
	if request := m.in.seen.Request; request != nil && m.wish.approve {
		keys = request.Approve
	} else if request != nil {
		keys = request.Deny
	}
	switch {
	case !open || m.Dialog.ID != m.wish.id:
		m.refuseWish(errGoneDialog)
	case !isDialog(m.in.seen): // it is being redrawn
	case keys == nil:
		m.refuseWish(fmt.Errorf("crux cannot give that answer to this dialog; give it in `crux attach %s`", m.agent.Name))
	case obstacle != "":
		m.refuseWish(errors.New(obstacle))
	case !m.traits.FullScreen || m.passed(m.in.now-age, dialogDeafness):
		if m.Turn != nil && !m.wish.approve {
			m.Turn.DeniedAt = m.in.wall.Round(0)
		}
		return action{verb: answer, words: keys, stamp: m.in.stamp}
	}
	return action{}
}

// gaveAnswer follows the keys of an answer, once tmux has taken them.
func (m *machine) gaveAnswer() {
	m.emit(runner.Answer{Request: m.Dialog, Approved: m.wish.approve, By: m.wish.by})
	m.answeredAt = m.in.now
	m.refuseWish(nil)
}

// endedByDenial reports that a turn's interrupt was crux's denial, and no person's wish to stop.
func (m *machine) endedByDenial() bool {
	return !m.Turn.Stop && m.in.wall.Sub(m.Turn.DeniedAt) < denialEcho
}

// followUp tells an agent that stops at a denial to go on, so that nobody has to be there.
func (m *machine) followUp() bool {
	t := m.Turn
	if t.ID == "" || m.job == nil || t.Denials == maxDenials || !m.traits.FullScreen {
		return false
	}
	m.Turn, m.typed = &turn{ID: t.ID, Attempt: t.Attempt, Denials: t.Denials + 1}, nil
	m.enter(waiting)
	m.lookAt(m.in.now)
	return true
}
