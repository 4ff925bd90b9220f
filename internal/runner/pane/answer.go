package pane

import (
	"errors"
	"fmt"
	"time"

	"crux/internal/project"
	"crux/internal/runner"
	"crux/pkg/types"
)

// These are the rules for a dialog and its answer that hold for every kind of agent.

const (
	// denialWindow is how soon after a denial the end of a turn is put down to it.
	denialWindow = 15 * time.Second

	stoppedByDenial = "the agent stopped because its request was denied"
)

var ErrDialogGone = errors.New("that dialog is no longer showing; `crux approvals` lists those that are")

// pendingAnswer is an answer that has been asked for and not yet given.
type pendingAnswer struct {
	id      string
	approve bool
	by      string
	// done, if set, has room for the result.
	done chan<- error
}

// dialogID names a dialog by what sets it apart from the others of this launch.
func (c *core) dialogID(distinction ...any) string {
	return "a" + project.Key(fmt.Sprint(append([]any{c.Tag}, distinction...)...))[:5]
}

func (c *core) closeDialog() {
	c.Dialog = runner.Request{}
	c.answeredAt = 0
}

// hasUnansweredDialog reports a dialog that crux has not answered.
func (c *core) hasUnansweredDialog() bool { return c.Dialog.ID != "" && c.answeredAt == 0 }

func (c *core) notifyOfDialog() {
	text := "needs a person: " + c.Dialog.Summary
	if c.Dialog.CanApprove && c.Dialog.CanDeny {
		text += fmt.Sprintf(" (`crux approve %s` or `crux deny %[1]s`)", c.Dialog.ID)
	}
	c.emit(runner.Notice{Cause: types.CauseBlocked, Text: text})
}

// requestAnswer has the next steps give an answer.
func (c *core) requestAnswer(answer *pendingAnswer) {
	switch {
	case c.pending != nil:
		answer.done <- errors.New("another answer to that dialog is on its way")
	case c.Dialog.ID != answer.id:
		answer.done <- ErrDialogGone
	default:
		c.pending = answer
	}
}

// denyIfOverdue applies deny_after to a dialog that nobody has attended to for so long.
func (c *core) denyIfOverdue(unattended time.Duration) {
	after := c.config.DenyAfter
	if c.pending == nil && c.hasUnansweredDialog() && c.Dialog.CanDeny && after > 0 && unattended >= after {
		c.pending = &pendingAnswer{id: c.Dialog.ID, by: "deny_after"}
	}
}

// settleAnswer drops the pending answer, and gives its result to whoever waits for it.
func (c *core) settleAnswer(err error) {
	if c.pending != nil && c.pending.done != nil {
		c.pending.done <- err
	}
	c.pending = nil
}

// wasEndedByDenial reports that a turn's interrupt was crux's denial, and no person's wish to stop.
func (c *core) wasEndedByDenial() bool {
	return !c.Turn.ShouldStop && c.wall.Sub(c.Turn.DeniedAt) < denialWindow
}
