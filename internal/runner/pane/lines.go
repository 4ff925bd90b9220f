package pane

import (
	"fmt"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins/screen"
)

const (
	openObstacle    = "an unfinished statement is in the input; finish or clear it"
	tidyingObstacle = "crux is tidying the input"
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
	// restInterrupts is the count of Ctrl-Cs at rest.
	restInterrupts int
	// draft is the last that was seen at rest, with its prompt, squeezed.
	draft string
	// reading is how the last look's line was taken, if as a prompt.
	reading types.Reading
	// promptedAt is when the prompt last showed in a turn.
	promptedAt time.Duration
	// redrawnAt is when crux last asked for the prompt, and unredrawn the place at which that failed.
	redrawnAt time.Duration
	unredrawn mark
}

// step takes one look.
func (m *lineMachine) step(obs observation) action {
	m.confirmEdit(obs.stamp)
	m.observe(m.interpret(obs), obs.at != m.obs.at)
	obs = m.obs
	// Shells switch bracketed paste off while a command runs.
	if obs.bracketed != nil && (obs.seen.Idle || *obs.bracketed) {
		m.Bracketed = *obs.bracketed
	}
	m.watchStart(m.awaitsInput())
	m.learnPrompt()
	m.watchDenial()
	m.watchDialog()
	m.watchPerson()
	m.watchTurn()
	next := m.decide()
	m.publish()
	m.schedule(next, m.isTidying() || m.mayBeBuried())
	return next
}

func (m *lineMachine) decide() action {
	if next := m.answerDialog(m.answerObstacle(), 0); next.verb != wait {
		return next
	}
	if m.isTidying() && (m.Turn == nil || m.Turn.Phase == waiting || m.Turn.Phase == interrupted) {
		if next, busy := m.tidyInput(); busy {
			return next
		}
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
	if seen.Draft && !m.isIndent() {
		// Half a line of output can look like a prompt with a draft.
		return seen.Idle && m.passed(m.stateSince, max(m.traits.Settle, time.Second))
	}
	return seen.Idle && m.settled()
}

// isIndent reports spaces that the program itself has put after its prompt for a further line.
func (m *lineMachine) isIndent() bool {
	return m.isOpen() && m.obs.seen.Draft && squeeze(m.obs.seen.Input) == ""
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
	seen := m.obs.seen
	at := m.obs.at
	rest := m.rest
	row := m.obs.history + seen.Row
	draft := squeeze(m.reading.Prompt + seen.Input)
	switch {
	case !m.Started || !m.free() || m.isTidying():
		m.rest = nil
	case seen.Draft && seen.Idle && (rest == nil || row <= rest.Row || draft == m.draft):
		// The draft wraps, or has moved with its prompt, as at Ctrl-L or a resize.
		m.draft = draft
		if prompt := m.reading.Prompt; prompt != "" && (rest == nil || rest.Row != row || rest.Width != at.Width) {
			m.rest = &mark{Row: row, X: screen.Cells(prompt), Width: at.Width, Text: squeeze(prompt)}
			m.restInterrupts = m.obs.interrupts
		}
	case rest != nil && at.Width == rest.Width && at.Row > rest.Row:
		m.beginOwn("")
		m.Turn.Before = *rest
		m.Turn.Interrupts = new(m.restInterrupts)
		m.Turn.Submitted = m.draft != "" && squeeze(m.obs.lineAt(rest.Row)) == m.draft
		m.Leftover = ""
		m.Doubted = false
		m.rest = nil
		m.draft = ""
	case isEmptyPrompt(seen):
		m.rest = &at
		m.restInterrupts = m.obs.interrupts
		m.draft = ""
	}
}

// watchDialog tells one dialog from the next by its place, since a program asks
// "Proceed?" about anything, and shows what a person types as part of the question.
func (m *lineMachine) watchDialog() {
	if !isDialog(m.obs.seen) {
		m.closeDialog()
		return
	}
	shown := m.shownRequest()
	at := m.obs.at
	asked := m.Asked
	resized := at.Width != asked.Width
	samePlace := at.Row == asked.Row && !resized || resized && at.follows(asked)
	if m.dialogIsOpen() && samePlace && strings.HasPrefix(squeeze(shown.Summary), squeeze(strings.TrimSuffix(m.Dialog.Summary, unreadMark))) {
		if resized && tail(at.Above+at.Text) == tail(asked.Above+asked.Text) {
			m.Asked = at // the question wraps elsewhere now
		}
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

// promptObstacle says what forbids the first line of a message, or "" if nothing does.
func (m *lineMachine) promptObstacle() string {
	obstacle := m.screenObstacle(m.atPrompt())
	switch {
	case m.inputObstacle() != "" || isDialog(m.obs.seen):
		return obstacle
	case m.isTidying():
		return tidyingObstacle
	case m.isOpen():
		return openObstacle
	}
	return obstacle
}

func (m *lineMachine) publish() {
	t := m.Turn
	personsStatement := m.isOpen() && !m.Abandoned && (t == nil || t.Own || t.Phase == interrupted)
	working := m.inTurn() && (!t.Own || m.obs.typedAt(t.Before)) && !personsStatement
	next := m.nextStatus(working, redrawTime, m.promptObstacle())
	switch {
	case personsStatement:
		next.Obstacle = m.promptObstacle()
		next.Draft = true
		next.NeedsPerson = true
	case m.isTidying() && m.inputObstacle() == "" && next.State != types.StateBlocked:
		next.NeedsPerson = false
	case t != nil && t.Phase == waiting && t.Line > 0 && next.Draft:
		next.Obstacle = draftObstacle
		next.Detail = "the rest of message " + t.ID + " waits: " + draftObstacle
	}
	quiet := working && t.Phase == running && m.passed(m.screenSince, quietTurn)
	if quiet && next.State == types.StateBusy && next.Detail == "" {
		next.Detail = m.obs.seen.Detail
	}
	m.setStatus(next)
}
