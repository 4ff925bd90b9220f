package pane

import (
	"errors"
	"fmt"
	"time"

	"crux/internal/runner"
)

const (
	// dialogCloseTimeout is how long an answered dialog may stay. After that it counts
	// as a new one, since an agent can ask the same thing twice in a row.
	dialogCloseTimeout = 2 * time.Second
	// denialRecoveryTime is how long an agent must work after a denial to have got over it.
	denialRecoveryTime = 5 * time.Second

	partialNote = " [unread: more of it may be out of sight]"
)

// shownRequest returns the dialog on the screen, as yet without an id.
func (m *screenMachine) shownRequest() runner.Request {
	shown := runner.Request{Summary: m.obs.Seen.Detail, Since: m.wall.Round(0)}
	if request := m.obs.Seen.Request; request != nil {
		shown.Summary = request.Summary
		shown.CanApprove = request.Approve != nil && !request.Partial
		shown.CanDeny = request.Deny != nil
		if request.Partial {
			shown.Summary += partialNote
		}
	}
	return shown
}

// isDialogOpen reports a known dialog that has not outstayed its answer.
func (m *screenMachine) isDialogOpen() bool {
	return m.Dialog.ID != "" && (m.answeredAt == 0 || !m.hasElapsed(m.answeredAt, dialogCloseTimeout))
}

// openDialog gives a showing of a dialog an id, so that an answer meant for one
// can never reach the next.
func (m *screenMachine) openDialog(shown runner.Request) {
	m.DialogCount++
	m.Dialog = shown
	m.Dialog.ID = m.dialogID(m.DialogCount)
	// A menu in a started agent, with no turn, is one that a person has just opened.
	if m.obs.Seen.Request != nil || !m.HasStarted || !m.isFree() {
		m.notifyOfDialog()
	}
}

// trackDenial forgets a denial that the agent has got over.
func (m *screenMachine) trackDenial() {
	if m.Turn != nil && isWorking(m.obs.Seen) && m.hasElapsed(m.stateSince, denialRecoveryTime) {
		m.Turn.DeniedAt = time.Time{}
	}
}

// answerDialog presses the keys of the pending answer, on the dialog that it was
// made for. obstacle is what forbids that, and deafness how long a new dialog ignores keys.
func (m *screenMachine) answerDialog(obstacle string, deafness time.Duration) Action {
	age := m.wall.Sub(m.Dialog.Since)
	if obstacle == "" {
		m.denyIfOverdue(min(age, m.wall.Sub(m.personTypedAt)))
	}
	if m.pending == nil {
		return Action{}
	}
	keys := m.answerKeys()
	switch {
	case !m.hasUnansweredDialog() || m.Dialog.ID != m.pending.id:
		m.settleAnswer(ErrDialogGone)
	case !isDialog(m.obs.Seen): // it is being redrawn
	case keys == nil:
		m.settleAnswer(fmt.Errorf("crux cannot give that answer to this dialog; give it in `crux attach %s`", m.config.Name))
	case obstacle != "":
		m.settleAnswer(errors.New(obstacle))
	case age >= deafness:
		if m.Turn != nil && !m.pending.approve {
			m.Turn.DeniedAt = m.wall.Round(0)
		}
		return Action{Kind: AnswerDialog, Args: keys, Stamp: m.obs.Stamp}
	}
	return Action{}
}

func (m *screenMachine) answerKeys() []string {
	switch request := m.obs.Seen.Request; {
	case request == nil || m.pending.approve && !m.Dialog.CanApprove:
		return nil
	case m.pending.approve:
		return request.Approve
	default:
		return request.Deny
	}
}

// confirmAnswer follows the keys of an answer, once tmux has taken them.
func (m *screenMachine) confirmAnswer() {
	m.emit(runner.Answer{Request: m.Dialog, Approved: m.pending.approve, By: m.pending.by})
	m.answeredAt = m.now
	m.settleAnswer(nil)
}
