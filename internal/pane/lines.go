package pane

import (
	"fmt"
	"strings"
	"time"

	"crux/pkg/types"
)

// quietTurn is how long a turn prints nothing before its last line is shown to
// people: it may be a prompt that no pattern knows.
const quietTurn = 5 * time.Second

// lineMachine holds the rules for a program that prints a prompt, echoes a line and
// prints its output below. A turn is what lies between two prompts.
type lineMachine struct {
	screenMachine
	*lineRecord
	// rest is the empty prompt at which the program last waited with no turn; nil during one.
	rest *mark
	// lines caches the prompts of the turn linesOf, if it goes line by line.
	lines   []string
	linesOf *turn
}

// step takes one look.
func (m *lineMachine) step(obs observation) action {
	m.observe(obs)
	// Shells switch bracketed paste off while a command runs.
	if obs.bracketed != nil && (obs.seen.Idle || *obs.bracketed) {
		m.Bracketed = *obs.bracketed
	}
	m.watchStart(m.atPrompt())
	m.watchDenial()
	m.watchDialog()
	m.watchPerson()
	next := m.decide()
	m.publish()
	m.schedule(next, false)
	return next
}

func (m *lineMachine) decide() action {
	if next := m.answerDialog(m.answerObstacle(), 0); next.verb != wait {
		return next
	}
	if m.Turn == nil {
		return m.clearLeftover(m.input())
	}
	switch m.Turn.Phase {
	case waiting:
		return m.awaitPrompt()
	case pasted:
		return m.awaitArrival()
	case entered:
		return m.awaitTaking()
	case running:
		return m.awaitEnd()
	}
	return action{}
}

// atPrompt reports a prompt that has stood for long enough to count.
func (m *lineMachine) atPrompt() bool {
	seen := m.obs.seen
	if seen.Draft {
		// Half a line of output can look like a prompt with a draft.
		return seen.Idle && m.passed(m.stateSince, max(m.traits.Settle, time.Second))
	}
	return seen.Idle && m.settled()
}

// input identifies what the input holds. Several pasted lines show as no draft, so
// then the screen stands for them.
func (m *lineMachine) input() string {
	if seen := m.obs.seen; seen.Draft || seen.Idle {
		return squeeze(seen.Input)
	}
	return fmt.Sprint(m.obs.at.Sum)
}

// watchPerson notices that a person has started a turn: the cursor has left the prompt's row.
func (m *lineMachine) watchPerson() {
	seen, at, rest := m.obs.seen, m.obs.at, m.rest
	switch {
	case !m.Started || !m.free():
		m.rest = nil
	case seen.Draft && seen.Idle && (rest == nil || m.obs.history+seen.Row <= rest.Row): // a draft that wraps
	case rest != nil && at.Width == rest.Width && at.Row > rest.Row:
		m.beginOwn("")
		m.Turn.Before = *rest
		m.Leftover = ""
		m.rest = nil
	case isEmptyPrompt(seen):
		m.rest = &at
	}
}

// watchDialog tells one dialog from the next by its place, since a program asks
// "Proceed?" about anything, and shows what a person types as part of the question.
func (m *lineMachine) watchDialog() {
	if !isDialog(m.obs.seen) {
		m.closeDialog()
		return
	}
	shown, at, asked := m.shownRequest(), m.obs.at, m.Asked
	samePlace := at.Row == asked.Row || at.Width != asked.Width && at.Above == asked.Above
	if m.dialogIsOpen() && samePlace && strings.HasPrefix(squeeze(shown.Summary), squeeze(strings.TrimSuffix(m.Dialog.Summary, unreadMark))) {
		return
	}
	m.closeDialog()
	if m.settled() {
		m.Asked = at
		m.openDialog(shown)
	}
}

// answerObstacle says what forbids crux's keys in a dialog, or "" if nothing does.
func (m *lineMachine) answerObstacle() string {
	if m.inputObstacle() == "" && m.obs.at.Text != m.Asked.Text {
		return "a person has begun to type an answer; finish or clear it in the pane"
	}
	return m.inputObstacle()
}

func (m *lineMachine) publish() {
	t := m.Turn
	working := m.inTurn() && (!t.Own || m.obs.typedAt(t.Before))
	next := m.nextStatus(working, redrawTime, m.screenObstacle(m.atPrompt()))
	quiet := working && t.Phase == running && m.passed(m.screenSince, quietTurn)
	if quiet && next.State == types.StateBusy && next.Detail == "" {
		next.Detail = m.obs.seen.Detail
	}
	m.setStatus(next)
}
