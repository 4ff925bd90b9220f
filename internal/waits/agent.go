package waits

import (
	"slices"
	"strings"

	"crux/internal/runner"
	"crux/pkg/types"
)

// Agent holds the facts from which an agent's wait is worked out.
type Agent struct {
	// Node is "" for an agent on this machine.
	Name, Node string
	// State is the state that people are shown, which can differ from the runner's in Status.
	State  types.State
	Status runner.Status
	// Hold is why the router gives the agent no message, or nil. LimitReason describes the usage limit that it hit.
	Hold        *types.WaitsFor
	LimitReason string
	// HasMessages is true if a message is waiting to be typed into the agent.
	HasMessages bool
	// HasDenyAfter is true if crux denies the agent's requests when nobody answers them in time.
	HasDenyAfter bool
}

// NeedsPerson reports whether the agent takes no further message until a person acts.
func (a Agent) NeedsPerson() bool {
	return a.Hold.NeedsPerson() || a.Status.NeedsPerson && !a.WillBeDenied()
}

// WillBeDenied reports whether the agent is at a dialog that deny_after will answer. That includes a dialog
// with no request id, which it lacks while it is still being drawn, and again once it has been answered.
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
	// The summary names an obstacle in the pane only if messages wait behind it, so add the obstacle here.
	inPane := w.Cause == types.WaitDraft || w.Cause == types.WaitPane
	if text == "" || inPane && !a.isBlockingMessages() {
		w.Text = join(text, a.Status.Obstacle)
	}
	return detail, w
}

// wait picks the runner's wait or the router's hold, whichever has to end first. Describe fills in its Text.
func (a Agent) wait() *types.WaitsFor {
	fromRunner := a.runnerWait()
	if a.Hold == nil {
		return fromRunner
	}
	hold := *a.Hold
	// Lifting a hold does nothing for an agent that has exited, or is at a dialog.
	isStuck := a.Status.State == types.StateExited || a.Status.State == types.StateBlocked
	switch {
	case hold.Cause == types.WaitContext: // the fresh restart also starts an agent that has exited
	case fromRunner.NeedsPerson() && (isStuck || !hold.Person):
		return fromRunner
	case a.State == types.StateBusy && (hold.Cause == types.WaitPause || hold.Cause == types.WaitBudget):
		hold.Person = false // no person is needed until the running turn has ended
	}
	return &hold
}

// runnerWait returns the wait that the runner's status shows, or nil.
func (a Agent) runnerWait() *types.WaitsFor {
	status := a.Status
	w := &types.WaitsFor{Person: status.NeedsPerson && !a.WillBeDenied()}
	switch {
	case status.IsOffline:
		w.Cause = types.WaitNode
		if status.NeedsInvitation {
			w.Command = "crux node invite " + types.ShellWord(a.Node)
		}
	case status.State == types.StateExited:
		w.Cause = types.WaitExit
		if w.Person {
			w.Command = command("restart", a.Name)
			w.Advice = run(w.Command, "start it again")
		}
	case status.Request.CanApprove:
		w.Cause = types.WaitApproval
		w.Command = "crux approve " + status.Request.ID
	case status.Request.CanDeny:
		w.Cause = types.WaitQuestion
	case status.State == types.StateBlocked:
		w.Cause = types.WaitDialog
	case status.NotReading || !status.StalledAt.IsZero():
		w.Cause = types.WaitStall
		w.Command = command("restart", a.Name)
		w.Advice = run(w.Command, "replace it")
	case status.State == types.StateRateLimited && !w.Person:
		w.Cause = types.WaitLimit
	case !w.Person: // every cause below needs a person, so one that needs none goes above
		return nil
	case status.Draft:
		w.Cause = types.WaitDraft
	case status.State == types.StateUnknown:
		w.Cause = types.WaitStall
	default:
		w.Cause = types.WaitPane
	}
	if w.Person && w.Command == "" && !status.IsOffline { // it has to be dealt with in the pane
		w.Command = command("attach", a.Name)
		if a.Node != "" {
			w.Advice = "on node " + a.Node + ", " + run(w.Command, "reach its pane")
		}
	}
	return w
}

// summary joins everything that the runner and the router report about the agent.
func (a Agent) summary() string {
	status := a.Status
	text := status.Detail
	if !status.StalledAt.IsZero() {
		text = join("no progress (stall_timeout)", text)
	}
	if status.Request.CanDeny {
		asks := "asks (" + status.Request.ID + "): " + status.Request.Summary
		if status.IsOffline {
			asks = join(text, asks)
		}
		text = asks
	}
	text = join(text, a.LimitReason)
	switch {
	case a.Hold != nil:
		return join(text, a.Hold.Text)
	case a.isBlockingMessages():
		return join(text, "messages wait: "+status.Obstacle)
	}
	return text
}

// isBlockingMessages reports whether messages wait behind an obstacle other than an ordinary turn.
func (a Agent) isBlockingMessages() bool {
	return a.HasMessages && a.Status.Obstacle != "" && (a.Status.NeedsPerson || a.State != types.StateBusy)
}

// join puts semicolons between the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
