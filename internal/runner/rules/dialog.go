package rules

import (
	"errors"
	"fmt"
	"time"

	"crux/internal/project"
	"crux/internal/runner"
	"crux/pkg/types"
)

// This file has the rules for a dialog and its answer that hold for every kind of agent.

const (
	// denialWindow is how soon after a denial a turn must end for the denial to count as the cause.
	denialWindow = 15 * time.Second

	stoppedByDenial = "the agent stopped because its request was denied"
)

// ErrDialogGone is the result of an answer to a dialog that has closed.
var ErrDialogGone = errors.New("that dialog is no longer showing; `crux approvals` lists those that are")

// pendingAnswer is an answer that has been requested and not given yet.
type pendingAnswer struct {
	id      string
	approve bool
	by      string
	// done, if set, gets the result. It must be buffered.
	done chan<- error
}

// dialogID returns an id for a dialog, from values that tell it from the others of this launch.
func (a *Agent) dialogID(distinction ...any) string {
	return "a" + project.Key(fmt.Sprint(append([]any{a.Tag}, distinction...)...))[:5]
}

func (a *Agent) closeDialog() {
	a.Dialog = runner.Request{}
	a.answeredAt = 0
}

// hasUnansweredDialog reports whether a dialog is open that crux has not answered.
func (a *Agent) hasUnansweredDialog() bool { return a.Dialog.ID != "" && a.answeredAt == 0 }

// RequestAnswer has the next steps give the user's answer to the dialog with that id.
// The result is sent to done, which must be buffered.
func (a *Agent) RequestAnswer(id string, approve bool, done chan<- error) {
	switch {
	case a.pending != nil:
		done <- errors.New("another answer to that dialog is on its way")
	case a.Dialog.ID != id:
		done <- ErrDialogGone
	default:
		a.pending = &pendingAnswer{id: id, approve: approve, by: types.User, done: done}
	}
}

// CancelAnswer drops the answer that was requested with done, if that one is still pending.
func (a *Agent) CancelAnswer(done chan<- error) {
	if a.pending != nil && a.pending.done == done {
		a.pending = nil
	}
}

func (a *Agent) notifyOfDialog() {
	text := "needs a person: " + a.Dialog.Summary
	if timeout := a.settings.Config.DenyAfter; timeout > 0 && a.Dialog.CanDeny {
		text = fmt.Sprintf("asks, and is denied unless you answer within %s: %s", timeout, a.Dialog.Summary)
	}
	if a.Dialog.CanApprove && a.Dialog.CanDeny {
		text += fmt.Sprintf(" (`crux approve %s` or `crux deny %[1]s`)", a.Dialog.ID)
	}
	a.Emit(runner.Notice{Cause: types.CauseBlocked, Text: text})
}

// denyIfOverdue applies deny_after to a dialog that has been unattended for the given time.
func (a *Agent) denyIfOverdue(unattended time.Duration) {
	timeout := a.settings.Config.DenyAfter
	isOverdue := timeout > 0 && unattended >= timeout
	if isOverdue && a.pending == nil && a.hasUnansweredDialog() && a.Dialog.CanDeny {
		a.pending = &pendingAnswer{id: a.Dialog.ID, by: "deny_after"}
	}
}

// ConfirmAnswer records that tmux has taken the keys of an AnswerDialog action.
func (a *Agent) ConfirmAnswer() {
	if a.pending.by != bySandbox { // like any other confined call, that one is logged only as a tool's use
		a.Emit(runner.Answer{Request: a.Dialog, Approved: a.pending.approve, By: a.pending.by})
	}
	a.answeredAt = a.now
	a.finishAnswer(nil)
}

// finishAnswer drops the pending answer, and sends err to whoever waits for its result.
func (a *Agent) finishAnswer(err error) {
	if a.pending != nil && a.pending.done != nil {
		a.pending.done <- err
	}
	a.pending = nil
}

// wasEndedByDenial reports whether the turn was interrupted by crux's denial of a request, and not on purpose.
func (a *Agent) wasEndedByDenial() bool {
	return !a.Turn.ShouldStop && a.wall.Sub(a.Turn.DeniedAt) < denialWindow
}
