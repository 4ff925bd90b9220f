package rules

import (
	"errors"
	"fmt"
	"time"

	"crux/internal/runner"
)

const (
	// dialogCloseTimeout is how long an answered dialog may stay on the screen. After that it
	// counts as a new one, since an agent can ask the same thing twice in a row.
	dialogCloseTimeout = 2 * time.Second
	// denialRecoveryTime is how long an agent must keep working after a denial to count as past it.
	denialRecoveryTime = 5 * time.Second

	partialNote = " [unread: more of it may be out of sight]"
)

// shownRequest returns the dialog on the screen, without an id.
func (m *screenMachine) shownRequest() runner.Request {
	shown := runner.Request{Summary: m.obs.Seen.Detail, Since: m.wall.Round(0)}
	request := m.obs.Seen.Request
	if request != nil {
		shown.Summary = request.Summary
		shown.CanApprove = request.Approve != nil && !request.Partial
		shown.CanDeny = request.Deny != nil
		if request.Partial {
			shown.Summary += partialNote
		}
	}
	return shown
}

// isDialogOpen reports whether a known dialog is unanswered, or was answered so recently that it may still be closing.
func (m *screenMachine) isDialogOpen() bool {
	return m.Dialog.ID != "" && (m.answeredAt == 0 || !m.hasElapsed(m.answeredAt, dialogCloseTimeout))
}

// numberDialog gives a new id to each showing of a dialog, so that an answer meant
// for one can never reach the next.
func (m *screenMachine) numberDialog(shown runner.Request) {
	m.DialogCount++
	m.Dialog = shown
	m.Dialog.ID = m.dialogID(m.DialogCount)
}

// openDialog records a new dialog that is for a person to answer.
func (m *screenMachine) openDialog(shown runner.Request) {
	m.numberDialog(shown)
	// A menu in a started agent with no turn needs no notice, since a person has just opened it.
	if m.obs.Seen.Request != nil || !m.HasStarted || !m.isFree() {
		m.notifyOfDialog()
	}
}

// trackDenial forgets a denial once the agent has kept working after it.
func (m *screenMachine) trackDenial() {
	if m.Turn != nil && IsWorking(m.obs.Seen) && m.hasElapsed(m.stateSince, denialRecoveryTime) {
		m.Turn.DeniedAt = time.Time{}
	}
}

// answerDialog presses the keys of the pending answer, if its dialog is still the one showing.
// obstacle is what forbids that, if anything. keyDelay is how long a new dialog ignores keys.
func (m *screenMachine) answerDialog(obstacle string, keyDelay time.Duration) Action {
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
		m.finishAnswer(ErrDialogGone)
	case !IsDialog(m.obs.Seen) || m.isDialogInDoubt: // it is being redrawn
	case keys == nil:
		m.finishAnswer(fmt.Errorf("crux cannot give that answer to this dialog; give it in `crux attach %s`", m.settings.Config.Name))
	case obstacle != "":
		m.finishAnswer(errors.New(obstacle))
	case age >= keyDelay:
		if m.Turn != nil && !m.pending.approve {
			m.Turn.DeniedAt = m.wall.Round(0)
			m.Turn.noteTried(m.Dialog.Summary)
		}
		return Action{Kind: AnswerDialog, Args: keys, Stamp: m.obs.Stamp}
	}
	return Action{}
}

func (m *screenMachine) answerKeys() []string {
	request := m.obs.Seen.Request
	switch {
	case request == nil || m.pending.approve && !m.Dialog.CanApprove:
		return nil
	case m.pending.approve:
		return request.Approve
	default:
		return request.Deny
	}
}
