package rules

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"crux/pkg/types"
)

// A message and a person share one input. The rules in this file keep their text apart,
// and leave nothing of a message there to be joined to the next.

const (
	// editTimeout is how long a change to the input may take to show.
	editTimeout = 3 * time.Second
	// minTruncatedEcho is the length from which a terminal may drop the end of an echo.
	minTruncatedEcho = 1000
)

// needsInputEdit reports whether crux has to edit the input, or is waiting for an edit to show.
func (m *LineMachine) needsInputEdit() bool {
	if m.Edit.Stamp != "" {
		return true
	}
	if m.continuesStatement() {
		return m.isStatementOpen() && m.typedInput() != "" && m.Turn.Phase == phaseWaiting
	}
	isMidMessage := m.Turn != nil && !m.Turn.IsByPerson && !m.Turn.IsCancelled && m.Turn.Line > 0
	hasStatementToDrop := m.IsStatementAbandoned && m.ContinuationPrompt != ""
	hasInputToRestore := m.HeldInput != "" && !isMidMessage
	return hasStatementToDrop || hasInputToRestore
}

// editInput returns an action that presses keys to edit the input. held is HeldInput once it has happened.
func (m *LineMachine) editInput(keys []string, held string) Action {
	m.EditCount++
	m.Edit = inputEdit{Stamp: fmt.Sprintf("edit/%s/%d", m.Tag, m.EditCount), At: m.obs.cursor, HeldInput: held}
	return Action{Kind: Press, Args: keys, Stamp: m.Edit.Stamp}
}

// confirmEdit checks by the pane's stamp whether tmux has carried out the last edit.
func (m *LineMachine) confirmEdit(stamp string) {
	switch m.Edit.Stamp {
	case "":
	case stamp:
		m.HeldInput = m.Edit.HeldInput
	default:
		m.Edit = inputEdit{}
	}
}

// nextInputEdit returns the next action toward an input that holds only what a person typed.
// If ok is false, there is nothing to edit now, and the turn may proceed.
func (m *LineMachine) nextInputEdit() (next Action, ok bool) {
	seen := m.obs.Seen
	if m.Edit.Stamp != "" {
		shown := m.obs.cursor != m.Edit.At && seen.Idle && m.isSettled() && !m.obs.Terminal.HasUnreadInput
		if !shown && !m.hasElapsed(m.actedAt, editTimeout) {
			return Action{}, true
		}
		if m.IsStatementAbandoned && !m.continuesStatement() && m.Edit.HeldInput == m.HeldInput {
			m.DropCount++
		}
		m.Edit = inputEdit{}
		return Action{Kind: StepAgain}, true
	}
	if !seen.Idle || !m.isSettled() || m.inputObstacle() != "" {
		return Action{}, false
	}
	typed := m.typedInput()
	switch {
	case m.isIndent() && m.continuesStatement():
		return m.editInput(m.settings.Traits.ClearKeys, m.HeldInput), true // the message has its own indentation
	case m.isStatementOpen() && !m.isIndent() && typed != "" && !strings.HasSuffix(typed, "^C"):
		// A person typed this, and their Enter would make it part of the message's statement.
		return m.editInput(m.settings.Traits.ClearKeys, m.HeldInput+typed), true
	case m.continuesStatement():
		return Action{}, false
	case m.isStatementOpen() && m.IsStatementAbandoned && m.DropCount < len(m.reading.DropKeys):
		return m.editInput(m.reading.DropKeys[m.DropCount], m.HeldInput), true
	case m.isStatementOpen() && m.IsStatementAbandoned:
		if m.hasElapsed(m.screenSince, editTimeout) {
			return Action{Kind: RestartProgram}, true
		}
	case m.HeldInput != "":
		return m.editInput(m.retypeKeys(0, m.HeldInput+typed), ""), true
	}
	return Action{}, true
}

// typedInput returns the input up to the cursor. What follows may be the program's
// suggestion, which the keys that clear the input leave alone.
func (m *LineMachine) typedInput() string {
	lines, _ := m.obs.linesFrom(m.obs.history + m.obs.Seen.Row)
	prompt := strings.TrimRight(m.reading.Prompt, " ")
	_, input, _ := strings.Cut(strings.Join(lines, ""), prompt)
	return strings.TrimPrefix(input, m.reading.Prompt[len(prompt):])
}

// retypeKeys returns the keys that clear an input with the given number of line breaks, and then type a text.
func (m *LineMachine) retypeKeys(breaks int, text string) []string {
	keys := append([]string{}, m.settings.Traits.ClearKeys...)
	for range breaks {
		// Some editors clear only the cursor's line.
		keys = append(append(keys, "BSpace"), m.settings.Traits.ClearKeys...)
	}
	return append(keys, strings.Split(text, "")...)
}

// undoPaste clears the paste from the input, and types a person's keys back in. The pane's
// stamp then says that nothing is pasted, so the message waits as it does for any draft.
func (m *LineMachine) undoPaste(keys string) Action {
	if !m.isSettled() || m.inputObstacle() != "" {
		return Action{}
	}
	presses := m.retypeKeys(strings.Count(m.currentText(), "\n"), keys)
	if m.Turn.BeforePaste.Row < m.obs.history && m.Prompts.IsRaw {
		presses = append(presses, "C-l") // readline does not bring back a prompt that has scrolled off
	}
	return m.editInput(presses, m.HeldInput)
}

// strayKeys returns what a person has typed just before or after the pasted text.
func (m *LineMachine) strayKeys() string {
	t := m.Turn
	if m.job == nil || m.obs.Terminal.IsEchoOff || m.obs.cursor.Width != t.BeforePaste.Width {
		return ""
	}
	sent := strings.Split(m.currentText(), "\n")
	shown, whole := m.obs.linesFrom(t.BeforePaste.Row)
	if !whole {
		end := lastBytes(stripSpace(m.currentText()))
		_, after, _ := cutAround(strings.Join(shown, "\n"), end)
		if strings.Contains(after, "\n") || strings.HasSuffix(m.obs.cursor.textBefore(), end) {
			return ""
		}
		return unlessBlank(after)
	}
	if len(shown) != len(sent) {
		return ""
	}
	first, ok := afterPrefix(shown[0], t.BeforePaste.Text)
	before, after, found := cutAround(strings.TrimPrefix(first, " "), stripSpace(sent[0]))
	if !ok || !found || strings.HasPrefix(before, "[") { // a label for a folded paste
		return ""
	}
	last := len(sent) - 1
	if last > 0 {
		line := shown[last]
		if m.reading.Continues != types.No && !strings.HasPrefix(stripSpace(sent[last]), stripSpace(m.reading.Prompt)) {
			line = m.typedInput()
		}
		before += after // if the first line is empty, or they typed the same
		_, after, _ = cutAround(line, stripSpace(sent[last]))
	}
	return unlessBlank(unlessBlank(before) + after)
}

// cutAround returns the text before and after the first occurrence of part, which has no white space.
func cutAround(text, part string) (before, after string, found bool) {
	head, _, found := strings.Cut(stripSpace(text), part)
	if !found {
		return "", "", false
	}
	fromPart, _ := afterPrefix(text, head)
	after, _ = afterPrefix(fromPart, part)
	spaces := len(fromPart) - len(strings.TrimLeft(fromPart, " "))
	return text[:len(text)-len(fromPart)+spaces], after, true
}

// unlessBlank returns text, or "" if it is only white space, which may be the message's own.
func unlessBlank(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return text
}

// isEchoIncomplete reports whether the input holds the start of the pasted text and nothing else.
func (m *LineMachine) isEchoIncomplete() bool {
	t := m.Turn
	lines, whole := m.obs.linesFrom(t.BeforePaste.Row)
	shown, ok := strings.CutPrefix(stripSpace(strings.Join(lines, "")), t.BeforePaste.Text)
	if !whole || !ok || shown == "" || t.IsEdited {
		return false
	}
	// tmux drops some characters outside ASCII.
	missing, ok := strings.CutPrefix(stripSpace(m.currentText()), shown)
	return ok && missing != "" && missing[0] < utf8.RuneSelf
}
