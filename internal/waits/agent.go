package waits

import (
	"slices"
	"strings"

	"crux/internal/runner"
	"crux/pkg/types"
)

// Agent is what is known of one agent.
type Agent struct {
	Name string
	// State is the one that people are shown.
	State  types.State
	Status runner.Status
	// Hold is why the router gives it no message, or nil. LimitReason is the usage limit that it met.
	Hold        *types.WaitsFor
	LimitReason string
	// HasMessages says that some message has yet to be typed into it.
	HasMessages bool
	// HasDenyAfter says that crux denies its requests when nobody answers them in time.
	HasDenyAfter bool
}

// NeedsPerson reports that the agent takes no further message until a person acts.
func (a Agent) NeedsPerson() bool {
	return a.Hold.NeedsPerson() || a.Status.NeedsPerson && !a.WillBeDenied()
}

// WillBeDenied reports a dialog that deny_after takes care of. A dialog has no
// request while it is still being drawn, and again once it has been answered.
func (a Agent) WillBeDenied() bool {
	request := a.Status.Request
	return a.HasDenyAfter && a.Status.State == types.StateBlocked && (request.CanDeny || request.ID == "")
}

// Describe returns the agent's detail line, and what it waits for, which is nil if it is working or idle.
func (a Agent) Describe() (detail string, w *types.WaitsFor) {
	text := a.summary()
	w = a.wait()
	if w == nil {
		return text, nil
	}
	detail = types.WaitsFor{Text: text, Advice: w.Advice}.String()
	w.Text = text
	// With no message to hold up, the summary does not name an obstacle in the pane.
	inPane := w.Cause == types.WaitDraft || w.Cause == types.WaitPane
	if text == "" || inPane && !a.holdsUpMessages() {
		w.Text = join(text, a.Status.Obstacle)
	}
	return detail, w
}

// wait picks the wait that has to end first. Its Text is left to Describe.
func (a Agent) wait() *types.WaitsFor {
	own := a.runnerWait()
	if a.Hold == nil {
		return own
	}
	hold := *a.Hold
	switch {
	case hold.Cause == types.WaitContext: // the fresh restart also starts an agent that has exited
	case own.NeedsPerson() && (own.Cause == types.WaitExit || !hold.Person):
		return own
	case a.State == types.StateBusy && (hold.Cause == types.WaitPause || hold.Cause == types.WaitBudget):
		hold.Person = false // the running turn goes on to its end
	}
	return &hold
}

// runnerWait returns the wait that the runner's status shows, or nil.
func (a Agent) runnerWait() *types.WaitsFor {
	status := a.Status
	w := &types.WaitsFor{Person: status.NeedsPerson && !a.WillBeDenied()}
	if w.Person {
		w.Command = command("attach", a.Name)
	}
	switch {
	case status.Away:
		w.Cause = types.WaitNode
		if w.Person {
			w.Command = "crux node list"
		}
	case status.State == types.StateExited:
		w.Cause = types.WaitExit
		if w.Person {
			w.Command = command("restart", a.Name)
			w.Advice = "`crux restart` starts it again"
		}
	case status.Request.CanApprove:
		w.Cause = types.WaitApproval
		w.Command = "crux approve " + status.Request.ID
	case status.Request.CanDeny:
		w.Cause = types.WaitQuestion
	case status.State == types.StateBlocked:
		w.Cause = types.WaitDialog
	case status.NotReading:
		w.Cause = types.WaitStall
		w.Command = command("restart", a.Name)
		w.Advice = "`crux restart` replaces it"
	case status.State == types.StateRateLimited && !w.Person:
		w.Cause = types.WaitLimit
	case !w.Person:
		return nil
	case status.Draft:
		w.Cause = types.WaitDraft
	case status.State == types.StateUnknown:
		w.Cause = types.WaitStall
	default:
		w.Cause = types.WaitPane
	}
	return w
}

// summary joins all that the runner and the router say of the agent.
func (a Agent) summary() string {
	status := a.Status
	text := status.Detail
	if status.Request.CanDeny {
		asks := "asks (" + status.Request.ID + "): " + status.Request.Summary
		if status.Away {
			asks = join(text, asks)
		}
		text = asks
	}
	text = join(text, a.LimitReason)
	switch {
	case a.Hold != nil:
		return join(text, a.Hold.Text)
	case a.holdsUpMessages():
		return join(text, "messages wait: "+status.Obstacle)
	}
	return text
}

// holdsUpMessages reports messages that wait behind an obstacle other than an ordinary turn.
func (a Agent) holdsUpMessages() bool {
	return a.HasMessages && a.Status.Obstacle != "" && (a.Status.NeedsPerson || a.State != types.StateBusy)
}

// join puts semicolons between the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
