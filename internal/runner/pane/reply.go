package pane

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crux/internal/tmux"
	"crux/plugins"
)

const truncatedNote = "[crux: the start of this reply was cut, as the pane no longer held it]\n"

// ErrScrolled means that the pane printed more while its reply was being read.
var ErrScrolled = errors.New("the pane has scrolled")

// collectScreen gathers the result of a full-screen agent's turn that no hook has ended.
func (r *Runner) collectScreen(m *FullScreenMachine, view tmux.View) {
	shown, _ := r.spec.Plugin.ParseOutput(view.Screen.Text()) // an empty reply is the best there is
	if shown.Cut {
		shown.Text = truncatedNote + shown.Text
	}
	m.HandleReply(r.readTranscript(view, r.Turn.BeganAt), shown.Text)
}

// collectOutput gathers what a line program has printed in the turn that has just ended.
func (r *Runner) collectOutput(m *LineMachine, view tmux.View) error {
	t := r.Turn
	text, hasEcho, cut, err := r.printed(m.obs, view)
	if err != nil {
		return err
	}
	var typed string
	switch {
	case t.IsByPerson:
		typed, text = splitTyped(text, t.ContinuationPrompt)
	case r.job != nil && hasEcho:
		text = withoutEcho(text, t.BeforePaste.Text, m.currentText())
	case r.job != nil:
		text = withoutLateEcho(text, t.BeforePaste, t.AtEnter, m.currentText())
	}
	if t.WasReadLate {
		text = afterPrompt(text, t.BeforePaste.Text)
	}
	output := trimOutput(text + "\n" + beforePrompt(view.Screen.Lines[m.obs.Seen.Row].Text, m.closingPrompt()))
	outcome := r.spec.Plugin.Judge(output)
	if cut {
		outcome.Reply = truncatedNote + outcome.Reply
	}
	m.handleOutput(strings.TrimSpace(typed), output, outcome)
	return nil
}

// readTranscript returns how the turn after a given time ended, if the transcript says.
func (r *Runner) readTranscript(view tmux.View, since time.Time) *plugins.Outcome {
	r.updateSession(view)
	if outcome, ok := r.spec.Plugin.TurnSince(r.Session, since, r.getenv); ok {
		return &outcome
	}
	return nil
}

// printed returns the rows between the turn's start and the new prompt. It goes
// by position where that is still good, since agents rewrite what they echo.
func (r *Runner) printed(obs Observation, view tmux.View) (text string, hasEcho, cut bool, err error) {
	t := r.Turn
	promptRow := obs.Seen.Row
	firstRow := r.Turn.BeforePaste.Row
	if t.BeforePaste.IsBoxed && obs.cursor.IsBoxed {
		// The top of an input box is no output, and output takes the place of the old box.
		promptRow = promptRow - 1
		firstRow = firstRow - 1
	}
	rowsFrom := func(row int) string {
		if err != nil || row-view.History >= promptRow {
			return ""
		}
		var rows string
		var history int
		if rows, history, err = r.pane.Scrollback(row-view.History, promptRow-1); err == nil && history != view.History {
			err = ErrScrolled
		}
		return rows
	}
	// At its limit, tmux drops the oldest tenth of the history.
	trimmed := view.History >= tmux.HistoryLimit*9/10
	holds := func(at position) bool {
		return !trimmed && at.Width == view.Screen.Width && at.Row < view.History+promptRow
	}
	if holds(t.AtEnter) && t.AtEnter.Text != "" {
		if rest, ok := afterPrefix(rowsFrom(t.AtEnter.Row), t.AtEnter.Text); ok {
			return rest, false, false, err
		}
	}
	if holds(t.BeforePaste) && t.BeforePaste.Text != "" {
		if rest, ok := afterPrefix(rowsFrom(t.BeforePaste.Row), t.BeforePaste.Text); ok {
			return rest, true, false, err
		}
	}
	all := rowsFrom(0)
	if rest, ok := afterLast(all, t.BeforePaste.Above+t.BeforePaste.Text); ok {
		return rest, true, false, err
	}
	switch {
	case trimmed:
		return all, false, true, err
	case holds(t.BeforePaste):
		text = rowsFrom(firstRow)
	default: // the agent cleared or redrew its screen
		text = rowsFrom(view.History)
		first, _, _ := strings.Cut(text, "\n")
		return text, t.IsByPerson || isEcho(first, t.BeforePaste.Text, r.messageText()), false, err
	}
	return text, true, false, err
}

// isEcho reports a line with the prompt or the start of the message in it.
func isEcho(line, prompt, message string) bool {
	start, _, _ := strings.Cut(message, "\n")
	line = stripSpace(line)
	return strings.HasPrefix(line, prompt) || strings.Contains(line, stripSpace(start))
}

// afterPrefix returns what follows a squeezed prefix in text.
func afterPrefix(text, prefix string) (rest string, ok bool) {
	for i, r := range text {
		if prefix == "" {
			return text[i:], true
		}
		if !unicode.IsSpace(r) {
			want, size := utf8.DecodeRuneInString(prefix)
			if r != want {
				return "", false
			}
			prefix = prefix[size:]
		}
	}
	return "", prefix == ""
}

// afterLast returns what follows the last occurrence of a squeezed anchor in text.
func afterLast(text, anchor string) (rest string, ok bool) {
	squeezed := stripSpace(text)
	at := strings.LastIndex(squeezed, anchor)
	if at < 0 || anchor == "" {
		return "", false
	}
	return afterPrefix(text, squeezed[:at+len(anchor)])
}

// withoutEcho drops the echo of a message from the text that follows a prompt.
// If the agent has rewritten it, that is the first line, and those after it that
// repeat the message's further lines.
func withoutEcho(text, prompt, message string) string {
	// Readline draws a message that is taller than the screen anew, below what has scrolled off.
	echo := stripSpace(message)
	if before, _, found := strings.Cut(stripSpace(text), echo); found && strings.HasPrefix(echo, strings.TrimSuffix(before, prompt)) {
		rest, _ := afterPrefix(text, before+echo)
		return rest
	}
	_, text, _ = strings.Cut(text, "\n")
	for _, sent := range strings.Split(message, "\n")[1:] {
		line, rest, _ := strings.Cut(text, "\n")
		if !strings.HasSuffix(stripSpace(line), stripSpace(sent)) {
			break
		}
		text = rest
	}
	return text
}

// withoutLateEcho drops the end of a long echo, which was still being printed at the Enter.
func withoutLateEcho(text string, before, enter position, message string) string {
	whole := before.Above + before.Text + stripSpace(message)
	shown := lastBytes(enter.Above + enter.Text)
	if first, _, _ := strings.Cut(text, "\n"); strings.TrimSpace(first) == "" && strings.HasSuffix(whole, shown) {
		return text
	}
	echo := []byte(shown)
	var ends [][2]int // of each line, in echo and in text
	offset := 0
	for line := range strings.Lines(text) {
		echo = append(echo, stripSpace(line)...)
		offset = offset + len(line)
		if len(echo) > len(whole) {
			break
		}
		ends = append(ends, [2]int{len(echo), offset})
	}
	squeezed := string(echo)
	for _, end := range slices.Backward(ends) {
		if end[0] > len(shown) && strings.HasSuffix(whole, squeezed[:end[0]]) {
			return text[end[1]:]
		}
	}
	return text
}

// splitTyped splits a person's turn into what they typed and what was printed. continued
// is the prompt of their further lines, if they typed any.
func splitTyped(text, continued string) (typed, output string) {
	typed, output, _ = strings.Cut(text, "\n")
	for continued != "" && output != "" {
		line, rest, _ := strings.Cut(output, "\n")
		more, ok := afterPrefix(line, stripSpace(continued))
		if !ok {
			break
		}
		typed += "\n" + strings.TrimPrefix(more, " ")
		output = rest
	}
	return typed, output
}

// afterPrompt returns what follows the first prompt that starts a line of text, or all of it.
func afterPrompt(text, prompt string) string {
	offset := 0
	for line := range strings.Lines(text) {
		if rest, ok := afterPrefix(line, prompt); ok && prompt != "" {
			return strings.TrimPrefix(rest, " ") + text[offset+len(line):]
		}
		offset += len(line)
	}
	return text
}

// beforePrompt returns output that ran into the prompt for want of a newline.
func beforePrompt(row, prompt string) string {
	output, ok := strings.CutSuffix(stripSpace(row), prompt)
	if !ok || prompt == "" {
		return ""
	}
	rest, _ := afterPrefix(row, output)
	return row[:len(row)-len(rest)]
}

// trimOutput drops the spaces that end lines, and the blank lines around the text.
func trimOutput(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}
