package pane

import (
	"fmt"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins/screen"
)

const (
	openStatementObstacle = "an unfinished statement is in the input; finish or clear it"
	editingObstacle       = "crux is tidying the input"
)

// quietTurnDelay is how long a turn prints nothing before its last line is shown to
// people: it may be a prompt that no pattern knows.
const quietTurnDelay = 5 * time.Second

// LineMachine holds the rules for a program that prints a prompt, echoes a line and
// prints its output below. A turn is what lies between two prompts.
type LineMachine struct {
	screenMachine
	*lineRecord
	// idlePrompt is the empty prompt at which the program last waited with no turn; nil during one.
	idlePrompt *position
	// lines caches the prompts of the turn linesOf, if it goes line by line.
	lines   []string
	linesOf *turn
	// idleInterrupts is the count of Ctrl-Cs at rest.
	idleInterrupts int
	// draft is the last that was seen at rest, with its prompt, squeezed.
	draft string
	// reading is how the last look's line was taken, if as a prompt.
	reading types.Reading
	// promptedAt is when the prompt last showed in a turn.
	promptedAt time.Duration
	// redrawnAt is when crux last asked for the prompt, and unredrawn the place at which that failed.
	redrawnAt      time.Duration
	redrawFailedAt position
}

// step takes one look.
func (m *LineMachine) step(obs Observation) Action {
	m.confirmEdit(obs.Stamp)
	m.beginScreenStep(m.interpret(obs), obs.cursor != m.obs.cursor)
	obs = m.obs
	// Shells switch bracketed paste off while a command runs.
	if obs.BracketedPaste != nil && (obs.Seen.Idle || *obs.BracketedPaste) {
		m.HasBracketedPaste = *obs.BracketedPaste
	}
	m.trackStart(m.awaitsInput())
	m.learnPrompt()
	m.trackDenial()
	m.trackDialog()
	m.trackPerson()
	m.trackTurn()
	next := m.decide()
	m.UpdateStatus()
	m.finishStep(next, m.needsInputEdit() || m.mayBePromptHidden())
	return next
}

func (m *LineMachine) decide() Action {
	if next := m.answerDialog(m.answerObstacle(), 0); next.Kind != Wait {
		return next
	}
	if m.needsInputEdit() && (m.Turn == nil || m.Turn.Phase == phaseWaiting || m.Turn.Phase == phaseInterrupted) {
		if next, busy := m.nextInputEdit(); busy {
			return next
		}
	}
	if m.Turn == nil {
		return m.clearLeftover(m.input())
	}
	switch m.Turn.Phase {
	case phaseWaiting:
		return m.awaitPrompt()
	case phasePasted:
		return m.awaitArrival()
	case phaseEntered:
		return m.awaitSubmit()
	case phaseRunning:
		return m.awaitEnd()
	}
	return Action{}
}

// isAtPrompt reports a prompt that has stood for long enough to count.
func (m *LineMachine) isAtPrompt() bool {
	seen := m.obs.Seen
	if seen.Draft && !m.isIndent() {
		// Half a line of output can look like a prompt with a draft.
		return seen.Idle && m.hasElapsed(m.stateSince, max(m.traits.Settle, time.Second))
	}
	return seen.Idle && m.isSettled()
}

// isIndent reports spaces that the program itself has put after its prompt for a further line.
func (m *LineMachine) isIndent() bool {
	return m.isStatementOpen() && m.obs.Seen.Draft && stripSpace(m.obs.Seen.Input) == ""
}

// input identifies what the input holds. Several pasted lines show as no draft, so
// then the screen stands for them.
func (m *LineMachine) input() string {
	if seen := m.obs.Seen; seen.Draft || seen.Idle {
		return stripSpace(seen.Input)
	}
	return fmt.Sprint(m.obs.cursor.Hash)
}

// trackPerson notices that a person has started a turn: the cursor has left the prompt's row.
func (m *LineMachine) trackPerson() {
	seen := m.obs.Seen
	at := m.obs.cursor
	rest := m.idlePrompt
	row := m.obs.history + seen.Row
	draft := stripSpace(m.reading.Prompt + seen.Input)
	switch {
	case !m.HasStarted || !m.isFree() || m.needsInputEdit():
		m.idlePrompt = nil
	case seen.Draft && seen.Idle && (rest == nil || row <= rest.Row || draft == m.draft):
		// The draft wraps, or has moved with its prompt, as at Ctrl-L or a resize.
		m.draft = draft
		if prompt := m.reading.Prompt; prompt != "" && (rest == nil || rest.Row != row || rest.Width != at.Width) {
			m.idlePrompt = &position{Row: row, X: screen.Cells(prompt), Width: at.Width, Text: stripSpace(prompt)}
			m.idleInterrupts = m.obs.Interrupts
		}
	case rest != nil && at.Width == rest.Width && at.Row > rest.Row:
		m.beginPersonTurn("")
		m.Turn.BeforePaste = *rest
		m.Turn.InterruptsAtStart = new(m.idleInterrupts)
		m.Turn.SawSubmit = m.draft != "" && stripSpace(m.obs.lineAt(rest.Row)) == m.draft
		m.Leftover = ""
		m.MayHaveTypeahead = false
		m.idlePrompt = nil
		m.draft = ""
	case isEmptyPrompt(seen):
		m.idlePrompt = &at
		m.idleInterrupts = m.obs.Interrupts
		m.draft = ""
	}
}

// trackDialog tells one dialog from the next by its place, since a program asks
// "Proceed?" about anything, and shows what a person types as part of the question.
func (m *LineMachine) trackDialog() {
	if !isDialog(m.obs.Seen) {
		m.closeDialog()
		return
	}
	shown := m.shownRequest()
	at := m.obs.cursor
	asked := m.DialogAt
	resized := at.Width != asked.Width
	samePlace := at.Row == asked.Row && !resized || resized && at.follows(asked)
	if m.isDialogOpen() && samePlace && strings.HasPrefix(stripSpace(shown.Summary), stripSpace(strings.TrimSuffix(m.Dialog.Summary, partialNote))) {
		if resized && lastBytes(at.Above+at.Text) == lastBytes(asked.Above+asked.Text) {
			m.DialogAt = at // the question wraps elsewhere now
		}
		return
	}
	m.closeDialog()
	if m.isSettled() {
		m.DialogAt = at
		m.openDialog(shown)
	}
}

// answerObstacle says what forbids crux's keys in a dialog, or "" if nothing does.
func (m *LineMachine) answerObstacle() string {
	if m.inputObstacle() == "" && m.obs.cursor.Text != m.DialogAt.Text {
		return "a person has begun to type an answer; finish or clear it in the pane"
	}
	return m.inputObstacle()
}

// promptObstacle says what forbids the first line of a message, or "" if nothing does.
func (m *LineMachine) promptObstacle() string {
	obstacle := m.screenObstacle(m.isAtPrompt())
	switch {
	case m.inputObstacle() != "" || isDialog(m.obs.Seen):
		return obstacle
	case m.needsInputEdit():
		return editingObstacle
	case m.isStatementOpen():
		return openStatementObstacle
	}
	return obstacle
}

func (m *LineMachine) UpdateStatus() {
	t := m.Turn
	personsStatement := m.isStatementOpen() && !m.IsStatementAbandoned && (t == nil || t.IsByPerson || t.Phase == phaseInterrupted)
	working := m.hasActiveTurn() && (!t.IsByPerson || m.obs.hasTextAfter(t.BeforePaste)) && !personsStatement
	next := m.nextStatus(working, halfDrawnTimeout, m.promptObstacle())
	switch {
	case personsStatement:
		next.Obstacle = m.promptObstacle()
		next.Draft = true
		next.NeedsPerson = true
	case m.needsInputEdit() && m.inputObstacle() == "" && next.State != types.StateBlocked:
		next.NeedsPerson = false
	case t != nil && t.Phase == phaseWaiting && t.Line > 0 && next.Draft:
		next.Obstacle = draftObstacle
		next.Detail = "the rest of message " + t.ID + " waits: " + draftObstacle
	}
	quiet := working && t.Phase == phaseRunning && m.hasElapsed(m.screenSince, quietTurnDelay)
	if quiet && next.State == types.StateBusy && next.Detail == "" {
		next.Detail = m.obs.Seen.Detail
	}
	m.setStatus(next)
}
