package task

import (
	"cmp"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// A task that stands still stores why, and one that is to be tried again also when.

const (
	// checkoutRetryDelay is how often a task that waits for the user's repository looks at it again.
	checkoutRetryDelay = 2 * time.Second
	// slowRetryDelay is for a try that may ask the user for a passphrase.
	slowRetryDelay = time.Minute
)

// setWait stores why a task stands still, or with nil that it does not.
func (b *Board) setWait(t *store.Task, w *types.WaitsFor) {
	var none types.WaitsFor
	if now := *cmp.Or(w, &none); now != *cmp.Or(t.WaitsFor, &none) {
		t.WaitsFor = w
		t.NeedsPerson = now.Person
		b.setDetail(t, now.String())
	}
}

// waitForPerson tells one too, unless the task has waited for the same already.
func (b *Board) waitForPerson(t *store.Task, w types.WaitsFor) {
	w.Person = true
	wasAnnounced := t.WaitsFor != nil && *t.WaitsFor == w
	b.setWait(t, &w)
	if !wasAnnounced {
		b.announce(t)
	}
}

// retryStepLater takes a task's step again after a time, in which a person may have acted.
func (b *Board) retryStepLater(t *store.Task, w types.WaitsFor, after time.Duration) {
	t.Progress.Until = b.now().Add(after)
	b.waitForPerson(t, w)
}

// stopForPerson leaves a task to a person.
func (b *Board) stopForPerson(t *store.Task, status types.TaskStatus, detail string, w *types.WaitsFor) {
	b.move(t, "", status, detail)
	t.WaitsFor = w
	t.NeedsPerson = true
}

// stopForManualMerge stops a task that has passed, until a person merges it.
func (b *Board) stopForManualMerge(t *store.Task) {
	merge := taskCommand("merge", t)
	w := &types.WaitsFor{Cause: types.WaitMerge, Text: "it is ready to merge", Command: merge, Advice: "`" + merge + "` merges it", Person: true}
	b.stopForPerson(t, types.TaskPassed, w.Advice, w)
}

// questionWait is the wait of a task that needs input.
func questionWait(t *store.Task, text, advice string) *types.WaitsFor {
	return &types.WaitsFor{Cause: types.WaitQuestion, Text: text, Command: taskCommand("retry", t) + ` "ANSWER"`, Advice: advice, Person: true}
}

// askPerson stops a task for a person's decision. quote, from quoting, may be "". In the task's
// detail it comes last, since lists and notices show only the start.
func (b *Board) askPerson(t *store.Task, reason, advice, quotation string) {
	detail := types.WaitsFor{Text: reason, Advice: advice}.String() + quotation
	b.stopForPerson(t, types.TaskNeedsInput, detail, questionWait(t, reason+quotation, advice))
}

// clearDueDelays makes the steps due whose time has come.
func (b *Board) clearDueDelays() {
	for _, t := range b.open {
		if !t.Progress.Until.After(b.now()) {
			t.Progress.Until = time.Time{}
		}
	}
}

// NextWake returns when Advance has next to be called, even if nothing happens; zero for never.
func (b *Board) NextWake() (next time.Time) {
	for _, t := range b.open {
		if until := t.Progress.Until; !until.IsZero() && (next.IsZero() || until.Before(next)) {
			next = until
		}
	}
	return next
}

const mergeQueueText = "in the merge queue"

func mergeQueueWait() *types.WaitsFor {
	return &types.WaitsFor{Cause: types.WaitMerge, Text: mergeQueueText}
}

// offlineNodeWait returns nil for an agent that is in reach.
func offlineNodeWait(m Member) *types.WaitsFor {
	if !m.Away {
		return nil
	}
	return &types.WaitsFor{Cause: types.WaitNode, Text: "it waits, as node " + m.Node + " is offline"}
}

func taskCommand(verb string, t *store.Task) string {
	return "crux task " + verb + " " + types.ShellWord(t.ID)
}
