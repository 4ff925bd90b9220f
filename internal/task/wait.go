package task

import (
	"cmp"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// A task that is not moving stores the reason in WaitsFor. If its step is to be tried again, it also stores when.

const (
	// checkoutRetryDelay is the delay for a step that waits for a change in the user's repository.
	checkoutRetryDelay = 2 * time.Second
	// slowRetryDelay is the delay for a step that may ask the user for a passphrase.
	slowRetryDelay = time.Minute
)

// setWait stores why a task is not moving. w is nil if it moves again.
func (b *Board) setWait(t *store.Task, w *types.WaitsFor) {
	var none types.WaitsFor
	next := *cmp.Or(w, &none)
	if next != *cmp.Or(t.WaitsFor, &none) {
		t.WaitsFor = w
		t.NeedsPerson = next.Person
		b.setDetail(t, next.String())
	}
}

// waitForPerson sets a wait that needs a person, and announces it if it is new.
func (b *Board) waitForPerson(t *store.Task, w types.WaitsFor) {
	w.Person = true
	wasAnnounced := t.WaitsFor != nil && *t.WaitsFor == w
	b.setWait(t, &w)
	if !wasAnnounced {
		b.announce(t)
	}
}

// retryStepLater waits for a person, and takes the task's step again after a delay, in case they have acted.
func (b *Board) retryStepLater(t *store.Task, w types.WaitsFor, delay time.Duration) {
	t.Progress.WaitUntil = b.now().Add(delay)
	b.waitForPerson(t, w)
}

// stopForPerson stops a task until a person merges, retries or cancels it.
func (b *Board) stopForPerson(t *store.Task, status types.TaskStatus, detail string, w *types.WaitsFor) {
	b.move(t, stepNone, status, detail)
	t.WaitsFor = w
	t.NeedsPerson = true
}

// stopForManualMerge stops a task that has passed, until a person merges it.
func (b *Board) stopForManualMerge(t *store.Task) {
	merge := taskCommand("merge", t)
	w := &types.WaitsFor{
		Cause: types.WaitMerge, Text: "it is ready to merge", Command: merge, Advice: "`" + merge + "` merges it", Person: true,
	}
	detail := w.Advice
	if b.needsAcceptance(t) {
		w.Text += ", but " + describeOldTests(*t.OldTests)
		detail = w.String()
	}
	b.stopForPerson(t, types.TaskPassed, detail, w)
}

// questionWait is the wait of a task that needs input.
func questionWait(t *store.Task, text, advice string) *types.WaitsFor {
	command := taskCommand("retry", t) + ` "ANSWER"`
	return &types.WaitsFor{Cause: types.WaitQuestion, Text: text, Command: command, Advice: advice, Person: true}
}

// askPerson stops a task for a person's decision. quotation comes from quote, and may be "". It is the last
// part of the task's detail, since lists and notices show only the start.
func (b *Board) askPerson(t *store.Task, reason, advice, quotation string) {
	// Both can quote the agent or its reviewer, and end up in logs and notifications.
	for _, agent := range []string{t.Agent, t.Reviewer} {
		reason = b.team.Redact(agent, reason)
		quotation = b.team.Redact(agent, quotation)
	}
	detail := questionWait(t, reason, advice).String() + quotation
	b.stopForPerson(t, types.TaskNeedsInput, detail, questionWait(t, reason+quotation, advice))
}

// clearDueDelays lets the steps run again whose delay is over.
func (b *Board) clearDueDelays() {
	for _, t := range b.open {
		if !t.Progress.WaitUntil.After(b.now()) {
			t.Progress.WaitUntil = time.Time{}
		}
	}
}

// NextWake returns when Advance must be called next even if nothing happens, or the zero time for never.
func (b *Board) NextWake() (next time.Time) {
	next = b.nextLook()
	for _, t := range b.open {
		for _, until := range []time.Time{t.Progress.WaitUntil, b.nextDeadline(t)} {
			if !until.IsZero() && (next.IsZero() || until.Before(next)) {
				next = until
			}
		}
	}
	return next
}

// offlineNodeWait returns the wait for an agent's node, or nil unless that is offline.
func offlineNodeWait(m Member) *types.WaitsFor {
	if !m.IsOffline {
		return nil
	}
	return &types.WaitsFor{Cause: types.WaitNode, Text: "it waits, as node " + m.Node + " is offline"}
}

// taskCommand returns a command for a person to run, such as `crux task retry t1`.
func taskCommand(verb string, t *store.Task) string {
	return "crux task " + verb + " " + types.ShellWord(t.ID)
}
