package types

import "strings"

// WaitsFor says why an agent or a task is waiting. The supervisor fills it in, and views only show it.
type WaitsFor struct {
	Cause WaitCause `json:"cause"`
	// Text is the reason. It names no command, so that a view can show it beside a button.
	Text string `json:"text"`
	// Command is what a person would run, or "".
	Command string `json:"command"`
	// Advice says in words what a person can do from a terminal, or is "".
	Advice string `json:"advice"`
	// Person is true if only a person can end the wait.
	Person bool `json:"person"`
	// Task is the id of the task that has the files, for WaitFiles.
	Task string `json:"task,omitempty"`
}

// String returns the reason with the advice.
func (w WaitsFor) String() string {
	if w.Text == "" || w.Advice == "" {
		return w.Text + w.Advice
	}
	// An agent's question has its own punctuation, which a semicolon should not follow.
	isSentence := w.Cause == WaitQuestion && strings.TrimRight(w.Text, ".?!") != w.Text
	if isSentence || strings.Contains(w.Text, "\n") {
		return w.Text + "\n" + w.Advice
	}
	return w.Text + "; " + w.Advice
}

// NeedsPerson reports whether only a person can end the wait. w may be nil.
func (w *WaitsFor) NeedsPerson() bool { return w != nil && w.Person }

// WaitCause is the kind of thing that is waited for.
type WaitCause string

// The causes of waiting. Package internal/waits says how to add one.
const (
	WaitApproval   WaitCause = "approval"   // permission for a tool call
	WaitQuestion   WaitCause = "question"   // a person's answer or decision
	WaitDialog     WaitCause = "dialog"     // a dialog that has to be answered in the pane
	WaitDraft      WaitCause = "draft"      // a person's unsent text in the agent's input
	WaitPane       WaitCause = "pane"       // a pane that takes no keys, as in copy mode
	WaitStall      WaitCause = "stall"      // an agent that shows no progress or no prompt, or does not read its input
	WaitExit       WaitCause = "exit"       // the restart of an agent that has exited
	WaitInterrupt  WaitCause = "interrupt"  // a resume after an interrupted turn
	WaitPause      WaitCause = "pause"      // a resume after `crux pause`
	WaitFailures   WaitCause = "failures"   // a resume after several failed turns
	WaitContext    WaitCause = "context"    // a new conversation, as this one is too long
	WaitLimit      WaitCause = "limit"      // the end of a usage limit
	WaitBudget     WaitCause = "budget"     // a higher budget
	WaitTask       WaitCause = "task"       // crux's own work on a task in the agent's worktree
	WaitNode       WaitCause = "node"       // a node that is offline
	WaitDependency WaitCause = "dependency" // a task that it comes after
	WaitFiles      WaitCause = "files"      // a task that may change the same files
	WaitAgent      WaitCause = "agent"      // a free agent or reviewer
	WaitMerge      WaitCause = "merge"      // the merge queue, or a person's request to merge
	WaitCheckout   WaitCause = "checkout"   // something in the user's checkout
	WaitSigning    WaitCause = "signing"    // the user's signing key
	WaitBase       WaitCause = "base"       // a base branch that is gone
	WaitOldTests   WaitCause = "old_tests"  // a person's verdict on a task whose code fails the base's tests
	WaitRedBase    WaitCause = "red_base"   // a base branch that fails the gates by itself
	WaitForge      WaitCause = "forge"      // a pull request, or the site or remote that it needs
	WaitDeadline   WaitCause = "deadline"   // a new run, as the time of `crux run --until` has passed
)
