package pane

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"crux/internal/runner"
	"crux/pkg/types"
)

// These rules keep a message and a person's keys apart in the one input that they share,
// and leave nothing of a message there for the next to run into.

const (
	// editTimeout is how long a change to the input may take to show.
	editTimeout = 3 * time.Second
	// shortestLostEcho is the length from which a terminal may drop the end of an echo.
	shortestLostEcho = 1000
)

var droppedByRestart = runner.Notice{Cause: types.CauseOther, Text: "is being restarted, as nothing else dropped the statement that a message left open"}

// isTidying reports that crux has a change to make to the input, or to see made.
func (m *lineMachine) isTidying() bool {
	if m.continuesStatement() {
		return m.Edit.Stamp != "" || m.isOpen() && m.typed() != "" && m.Turn.Phase == waiting
	}
	amidMessage := m.Turn != nil && !m.Turn.Own && !m.Turn.Cancelled && m.Turn.Line > 0
	return m.Edit.Stamp != "" || m.Abandoned && m.Open != "" || m.Held != "" && !amidMessage
}

// change presses keys that change the input, after which crux holds a text.
func (m *lineMachine) change(keys []string, held string) action {
	m.Edits++
	m.Edit = edit{Stamp: fmt.Sprintf("edit/%s/%d", m.Tag, m.Edits), At: m.obs.at, Held: held}
	return action{verb: press, words: keys, stamp: m.Edit.Stamp}
}

// confirmEdit goes by the pane's stamp to tell whether tmux has taken the last change.
func (m *lineMachine) confirmEdit(stamp string) {
	switch m.Edit.Stamp {
	case "":
	case stamp:
		m.Held = m.Edit.Held
	default:
		m.Edit = edit{}
	}
}

// tidyInput takes the next step toward an input that holds only what a person typed.
// busy is false if there is nothing to do but what the turn does.
func (m *lineMachine) tidyInput() (next action, busy bool) {
	seen := m.obs.seen
	if m.Edit.Stamp != "" {
		shown := m.obs.at != m.Edit.At && seen.Idle && m.settled() && !m.obs.terminal.Unread
		if !shown && !m.passed(m.actedAt, editTimeout) {
			return action{}, true
		}
		if m.Abandoned && !m.continuesStatement() && m.Edit.Held == m.Held {
			m.Drops++
		}
		m.Edit = edit{}
		return action{verb: lookAgain}, true
	}
	if !seen.Idle || !m.settled() || m.inputObstacle() != "" {
		return action{}, false
	}
	typed := m.typed()
	switch {
	case m.isIndent() && m.continuesStatement():
		return m.change(m.traits.ClearKeys, m.Held), true // a message brings its own
	case m.isOpen() && !m.isIndent() && typed != "" && !strings.HasSuffix(typed, "^C"):
		// An Enter of theirs would make it part of the message's statement.
		return m.change(m.traits.ClearKeys, m.Held+typed), true
	case m.continuesStatement():
		return action{}, false
	case m.isOpen() && m.Abandoned && m.Drops < len(m.reading.DropKeys):
		return m.change(m.reading.DropKeys[m.Drops], m.Held), true
	case m.isOpen() && m.Abandoned:
		if m.passed(m.screenSince, editTimeout) {
			return action{verb: replace}, true
		}
	case m.Held != "":
		return m.change(m.retype(0, m.Held+typed), ""), true
	}
	return action{}, true
}

// typed returns the input up to the cursor. What follows may be the program's own
// suggestion, and the keys that clear leave it alone.
func (m *lineMachine) typed() string {
	lines, _ := m.obs.linesFrom(m.obs.history + m.obs.seen.Row)
	prompt := strings.TrimRight(m.reading.Prompt, " ")
	_, input, _ := strings.Cut(strings.Join(lines, ""), prompt)
	return strings.TrimPrefix(input, m.reading.Prompt[len(prompt):])
}

// retype returns the keys that empty an input with so many line breaks, and type a text.
func (m *lineMachine) retype(breaks int, text string) []string {
	keys := append([]string{}, m.traits.ClearKeys...)
	for range breaks {
		// Some editors clear only the cursor's line.
		keys = append(append(keys, "BSpace"), m.traits.ClearKeys...)
	}
	return append(keys, strings.Split(text, "")...)
}

// takeBack removes a pasted prompt from around a person's keys. The pane's stamp then
// says that it is not pasted, so the message waits as for any draft.
func (m *lineMachine) takeBack(keys string) action {
	if !m.settled() || m.inputObstacle() != "" {
		return action{}
	}
	presses := m.retype(strings.Count(m.currentPrompt(), "\n"), keys)
	if m.Turn.Before.Row < m.obs.history && m.Prompts.Raw {
		presses = append(presses, "C-l") // readline does not bring back a prompt that has scrolled off
	}
	return m.change(presses, m.Held)
}

// strayKeys returns what a person has typed just before or after the pasted prompt.
func (m *lineMachine) strayKeys() string {
	t := m.Turn
	if m.job == nil || m.obs.terminal.Silent || m.obs.at.Width != t.Before.Width {
		return ""
	}
	sent := strings.Split(m.currentPrompt(), "\n")
	shown, whole := m.obs.linesFrom(t.Before.Row)
	if !whole {
		_, after, _ := around(strings.Join(shown, "\n"), tail(squeeze(m.currentPrompt())))
		if strings.Contains(after, "\n") || strings.HasSuffix(m.obs.at.Above+m.obs.at.Text, tail(squeeze(m.currentPrompt()))) {
			return ""
		}
		return onlyText(after)
	}
	if len(shown) != len(sent) {
		return ""
	}
	first, ok := afterPrefix(shown[0], t.Before.Text)
	before, after, found := around(strings.TrimPrefix(first, " "), squeeze(sent[0]))
	if !ok || !found || strings.HasPrefix(before, "[") { // a label for a folded paste
		return ""
	}
	if last := len(sent) - 1; last > 0 {
		line := shown[last]
		if m.reading.Continues != types.No && !strings.HasPrefix(squeeze(sent[last]), squeeze(m.reading.Prompt)) {
			line = m.typed()
		}
		before += after // if the first line is empty, or they typed the same
		_, after, _ = around(line, squeeze(sent[last]))
	}
	return onlyText(onlyText(before) + after)
}

// around returns what is before and after the first occurrence of a squeezed part in text.
func around(text, part string) (before, after string, found bool) {
	head, _, found := strings.Cut(squeeze(text), part)
	if !found {
		return "", "", false
	}
	fromPart, _ := afterPrefix(text, head)
	after, _ = afterPrefix(fromPart, part)
	spaces := len(fromPart) - len(strings.TrimLeft(fromPart, " "))
	return text[:len(text)-len(fromPart)+spaces], after, true
}

// onlyText returns "" for mere spaces, which may be the message's own.
func onlyText(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return text
}

// lacksEnd reports an input that holds the start of the pasted prompt and nothing else.
func (m *lineMachine) lacksEnd() bool {
	t := m.Turn
	lines, whole := m.obs.linesFrom(t.Before.Row)
	shown, ok := strings.CutPrefix(squeeze(strings.Join(lines, "")), t.Before.Text)
	if !whole || !ok || shown == "" || t.Touched {
		return false
	}
	// tmux drops some characters outside ASCII.
	missing, ok := strings.CutPrefix(squeeze(m.currentPrompt()), shown)
	return ok && missing != "" && missing[0] < utf8.RuneSelf
}
