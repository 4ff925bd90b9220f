package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins/screen"
)

const (
	openStatementObstacle = "an unfinished statement is in the input; finish or clear it"
	editingObstacle       = "crux is tidying the input"
)

// quietTurnDelay is how long a turn must print nothing before its last line is shown
// in the status. That line may be a prompt that no pattern matches.
const quietTurnDelay = 5 * time.Second

// LineMachine has the rules for a program that prints a prompt, echoes a line and
// prints its output below. A turn is what lies between two prompts.
type LineMachine struct {
	screenMachine
	*lineRecord
	// idlePrompt is the empty prompt at which the program last waited between turns; nil during a turn.
	idlePrompt *position
	// lines caches the lines of the message of the turn linesOf, if that is sent line by line.
	lines   []string
	linesOf *turn
	// idleInterrupts is the pane's count of Ctrl-Cs at idlePrompt.
	idleInterrupts int
	// draft is the last draft seen between turns, with its prompt and without white space.
	draft string
	// reading is how the last observation's line splits into a prompt and an input, if it does.
	reading types.Reading
	// promptedAt is when the prompt last showed in a turn.
	promptedAt time.Duration
	// redrawnAt is when crux last had the prompt redrawn, and redrawFailedAt is where that last failed.
	redrawnAt      time.Duration
	redrawFailedAt position
}

// Step takes an observation, and returns what to do.
func (m *LineMachine) Step(obs Observation) Action {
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
	next.AllKeysRead = m.Edit.Stamp != "" && obs.Activity == Reading
	return m.finishStep(next, m.needsInputEdit() || m.mayBePromptHidden())
}

func (m *LineMachine) decide() Action {
	next := m.answerDialog(m.answerObstacle(), 0)
	if next.Kind != Wait {
		return next
	}
	if m.needsInputEdit() && (m.Turn == nil || m.isInPhase(phaseWaiting, phaseInterrupted)) {
		if next, ok := m.nextInputEdit(); ok {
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

// isAtPrompt reports whether the prompt has shown for long enough to count.
func (m *LineMachine) isAtPrompt() bool {
	seen := m.obs.Seen
	if seen.Draft && !m.isIndent() {
		// Half a line of output can look like a prompt with a draft.
		return seen.Idle && m.hasElapsed(m.stateSince, max(m.settings.Traits.Settle, time.Second))
	}
	return seen.Idle && m.isSettled()
}

// IsLineSubmitted reports whether the program has been given a line, and its turn has not ended.
func (m *LineMachine) IsLineSubmitted() bool { return m.isInPhase(phaseEntered, phaseRunning) }

// NeedsWrappedRows reports whether an observation needs its WrappedRows, which take a second
// capture. It does for a dialog, and if a row that may wrap is in a paste or just above the cursor.
func (m *LineMachine) NeedsWrappedRows(shown types.Screen, seen types.Observation) bool {
	if IsDialog(seen) {
		return true
	}
	rows := shown.Lines[:min(shown.Cursor.Y, len(shown.Lines))]
	if !m.hasPasted() {
		if IsEmptyPrompt(seen) {
			return false
		}
		rows = rows[max(len(rows)-3, 0):]
	}
	// A row that wraps in a run of spaces is captured without them, so it can look a little short.
	const spaces = 8
	return slices.ContainsFunc(rows, func(row types.Line) bool { return len(row.Text) >= shown.Width-spaces })
}

// isIndent reports whether the draft is only spaces that the program has put after its continuation prompt.
func (m *LineMachine) isIndent() bool {
	return m.isStatementOpen() && m.obs.Seen.Draft && stripSpace(m.obs.Seen.Input) == ""
}

// input returns a string that identifies what the input holds. Several pasted lines do
// not show as a draft, so for those it is a hash of the screen.
func (m *LineMachine) input() string {
	seen := m.obs.Seen
	if seen.Draft || seen.Idle {
		return stripSpace(seen.Input)
	}
	return fmt.Sprint(m.obs.cursor.Hash)
}

// trackPerson notices that a person has started a turn: the cursor has left the prompt's row.
func (m *LineMachine) trackPerson() {
	seen := m.obs.Seen
	at := m.obs.cursor
	idle := m.idlePrompt
	row := m.obs.history + seen.Row
	prompt := m.reading.Prompt
	draft := stripSpace(prompt + seen.Input)
	switch {
	case !m.HasStarted || !m.isFree() || m.needsInputEdit():
		m.idlePrompt = nil
	case seen.Draft && seen.Idle && (idle == nil || row <= idle.Row || draft == m.draft):
		// The draft wraps, or has moved with its prompt, as at Ctrl-L or a resize.
		m.draft = draft
		if prompt != "" && (idle == nil || idle.Row != row || idle.Width != at.Width) {
			m.idlePrompt = &position{Row: row, X: screen.Cells(prompt), Width: at.Width, Text: stripSpace(prompt)}
			m.idleInterrupts = m.obs.Interrupts
		}
	case idle != nil && at.Width == idle.Width && at.Row > idle.Row:
		m.beginPersonTurn("")
		m.Turn.BeforePaste = *idle
		m.Turn.InterruptsAtStart = new(m.idleInterrupts)
		m.Turn.SawSubmit = m.draft != "" && stripSpace(m.obs.lineAt(idle.Row)) == m.draft
		m.Leftover = ""
		m.MayHaveTypeahead = false
		m.idlePrompt = nil
		m.draft = ""
	case IsEmptyPrompt(seen):
		m.idlePrompt = &at
		m.idleInterrupts = m.obs.Interrupts
		m.draft = ""
	}
}

// trackDialog opens and closes the dialog as the screen changes. It tells one dialog from the next by
// its position, since a program asks "Proceed?" about anything, and what a person types joins the question.
func (m *LineMachine) trackDialog() {
	if !IsDialog(m.obs.Seen) {
		m.closeDialog()
		return
	}
	shown := m.shownRequest()
	at := m.obs.cursor
	request := m.DialogAt
	wasResized := at.Width != request.Width
	isSamePlace := at.Row == request.Row && !wasResized || wasResized && at.follows(request)
	question := stripSpace(strings.TrimSuffix(m.Dialog.Summary, partialNote))
	if m.isDialogOpen() && isSamePlace && strings.HasPrefix(stripSpace(shown.Summary), question) {
		if wasResized && lastBytes(at.textBefore()) == lastBytes(request.textBefore()) {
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

// answerObstacle returns what forbids crux to press keys in a dialog, or "" if nothing does.
func (m *LineMachine) answerObstacle() string {
	if m.inputObstacle() == "" && m.obs.cursor.Text != m.DialogAt.Text {
		return "a person has begun to type an answer; finish or clear it in the pane"
	}
	return m.inputObstacle()
}

// promptObstacle returns what forbids the first line of a message, or "" if nothing does.
func (m *LineMachine) promptObstacle() string {
	obstacle := m.screenObstacle(m.isAtPrompt())
	switch {
	case m.inputObstacle() != "" || IsDialog(m.obs.Seen):
		return obstacle
	case m.needsInputEdit():
		return editingObstacle
	case m.isStatementOpen():
		return openStatementObstacle
	}
	return obstacle
}

// UpdateStatus recomputes the agent's status. Step does so itself. Call it after CollectOutput,
// so that whoever gets a reply does not find the agent still busy.
func (m *LineMachine) UpdateStatus() {
	t := m.Turn
	isPersonsStatement := m.isStatementOpen() && !m.IsStatementAbandoned && (t == nil || t.IsByPerson || t.Phase == phaseInterrupted)
	isBusy := m.hasActiveTurn() && (!t.IsByPerson || m.obs.hasTextAfter(t.BeforePaste)) && !isPersonsStatement
	next := m.nextStatus(isBusy, halfDrawnTimeout, m.promptObstacle())
	switch {
	case isPersonsStatement:
		next.Obstacle = m.promptObstacle()
		next.Draft = true
		next.NeedsPerson = true
	case m.needsInputEdit() && m.inputObstacle() == "" && next.State != types.StateBlocked:
		next.NeedsPerson = false
	case m.isInPhase(phaseWaiting) && t.Line > 0 && next.Draft:
		next.Obstacle = draftObstacle
		setState(&next, next.State, "the rest of message "+t.ID+" waits: "+draftObstacle)
	}
	isQuiet := isBusy && t.Phase == phaseRunning && m.hasElapsed(m.screenSince, quietTurnDelay)
	if isQuiet && next.State == types.StateBusy && next.Detail == "" {
		next.Detail = m.obs.Seen.Detail
	}
	m.trackStall(&next, m.waitsForPersonOrLimit(next))
	m.SetStatus(next)
}
