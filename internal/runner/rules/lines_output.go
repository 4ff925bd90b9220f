package rules

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crux/plugins"
)

const truncatedNote = "[crux: the start of this reply was cut, as the pane no longer held it]\n"

// ErrScrolled means that the pane printed more while its reply was being read. A later step tries again.
var ErrScrolled = errors.New("the pane has scrolled")

// RowReader returns the text of the pane's rows first to last, and the current size of its
// history. Row 0 is the top of the screen, and negative rows are history.
type RowReader func(first, last int) (text string, history int, err error)

// CollectOutput carries out Collect: it ends the turn, or one line of it, with what the
// program has printed. judge is the plugin's, and tells an answer from an error.
//
// latest is a new capture of the screen, with its LastKey. The runner asked the system
// after the step's capture, so the program may have printed more in between.
func (m *LineMachine) CollectOutput(latest Observation, read RowReader, judge func(string) plugins.Outcome) error {
	t := m.Turn
	if latest.cursor != m.obs.cursor {
		return ErrScrolled
	}
	m.trackTypeahead(latest.LastKey)
	text, hasEcho, isTruncated, err := m.readTurnRows(read)
	if err != nil {
		return err
	}
	var typed string
	switch {
	case t.IsByPerson:
		typed, text = splitTyped(text, t.ContinuationPrompt)
	case m.job != nil && hasEcho:
		text = withoutEcho(text, t.BeforePaste.Text, m.currentText())
	case m.job != nil:
		text = withoutLateEcho(text, t.BeforePaste, t.AtEnter, m.currentText())
	}
	if t.WasReadLate {
		text = afterPrompt(text, t.BeforePaste.Text)
	}
	output := trimOutput(text + "\n" + beforePrompt(m.obs.lines[m.obs.Seen.Row].Text, m.closingPrompt()))
	outcome := judge(output)
	if isTruncated {
		outcome.Reply = truncatedNote + outcome.Reply
	}
	m.handleOutput(strings.TrimSpace(typed), output, outcome)
	return nil
}

// trackTypeahead records whether a person may have typed during the turn. Without a
// line editor, those keys are not shown again after the prompt.
func (m *LineMachine) trackTypeahead(lastKey time.Time) {
	if !m.obs.Terminal.CanReprint || m.isStatementOpen() || m.obs.Seen.Draft {
		return
	}
	began := m.Turn.BeganAt
	if !m.Turn.IsByPerson {
		began = began.Truncate(time.Second) // lastKey is only exact to the second
	}
	m.MayHaveTypeahead = !lastKey.Before(began)
}

// readTurnRows returns the rows between the turn's start and the new prompt. It finds the start
// by its position while that is valid, and else by its text, since programs rewrite their echo.
func (m *LineMachine) readTurnRows(read RowReader) (text string, hasEcho, isTruncated bool, err error) {
	t, obs := m.Turn, m.obs
	promptRow := obs.Seen.Row
	firstRow := t.BeforePaste.Row
	if t.BeforePaste.IsBoxed && obs.cursor.IsBoxed {
		// The top of an input box is not output, and output takes the place of the old box.
		promptRow--
		firstRow--
	}
	// rowsFrom keeps its first error in err, and reads nothing after that.
	rowsFrom := func(row int) string {
		if err != nil || row-obs.history >= promptRow {
			return ""
		}
		rows, history, readErr := read(row-obs.history, promptRow-1)
		err = readErr
		if err == nil && history != obs.history {
			err = ErrScrolled
		}
		return rows
	}
	// At its limit, tmux drops the oldest tenth of the history.
	mayBeTrimmed := obs.history >= m.settings.HistoryLimit*9/10
	isValid := func(at position) bool {
		return !mayBeTrimmed && at.Width == obs.cursor.Width && at.Row < obs.history+promptRow
	}
	if isValid(t.AtEnter) && t.AtEnter.Text != "" {
		if rest, ok := afterPrefix(rowsFrom(t.AtEnter.Row), t.AtEnter.Text); ok {
			return rest, false, false, err
		}
	}
	if isValid(t.BeforePaste) && t.BeforePaste.Text != "" {
		if rest, ok := afterPrefix(rowsFrom(t.BeforePaste.Row), t.BeforePaste.Text); ok {
			return rest, true, false, err
		}
	}
	all := rowsFrom(0)
	if rest, ok := afterLast(all, t.BeforePaste.textBefore()); ok {
		return rest, true, false, err
	}
	switch {
	case mayBeTrimmed:
		return all, false, true, err
	case isValid(t.BeforePaste):
		text = rowsFrom(firstRow)
		return text, true, false, err
	}
	// The program has cleared or redrawn its screen.
	text = rowsFrom(obs.history)
	first, _, _ := strings.Cut(text, "\n")
	return text, t.IsByPerson || isEcho(first, t.BeforePaste.Text, m.messageText()), false, err
}

// isEcho reports whether a line starts with the prompt, or contains the message's first line.
func isEcho(line, prompt, message string) bool {
	start, _, _ := strings.Cut(message, "\n")
	line = stripSpace(line)
	return strings.HasPrefix(line, prompt) || strings.Contains(line, stripSpace(start))
}

// afterPrefix returns what follows a prefix in text, ignoring white space. The prefix must have none.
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

// afterLast returns what follows the last occurrence of anchor in text, ignoring white space. The anchor must have none.
func afterLast(text, anchor string) (rest string, ok bool) {
	stripped := stripSpace(text)
	at := strings.LastIndex(stripped, anchor)
	if at < 0 || anchor == "" {
		return "", false
	}
	return afterPrefix(text, stripped[:at+len(anchor)])
}

// withoutEcho removes the echo of a message from the text that follows a prompt. If the
// program has rewritten the echo, it removes the first line, and the following lines
// that repeat the message's other lines.
func withoutEcho(text, prompt, message string) string {
	// Readline redraws a message that is taller than the screen, below the part that has scrolled off.
	echo := stripSpace(message)
	before, _, found := strings.Cut(stripSpace(text), echo)
	if found && strings.HasPrefix(echo, strings.TrimSuffix(before, prompt)) {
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

// withoutLateEcho removes the end of a long echo that was still being printed at the Enter.
func withoutLateEcho(text string, before, enter position, message string) string {
	whole := before.textBefore() + stripSpace(message)
	shown := lastBytes(enter.textBefore())
	firstLine, _, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(firstLine) == "" && strings.HasSuffix(whole, shown) {
		return text
	}
	type lineEnd struct{ inEcho, inText int }
	var ends []lineEnd
	echo := []byte(shown)
	offset := 0
	for line := range strings.Lines(text) {
		echo = append(echo, stripSpace(line)...)
		offset += len(line)
		if len(echo) > len(whole) {
			break
		}
		ends = append(ends, lineEnd{inEcho: len(echo), inText: offset})
	}
	echoed := string(echo)
	for _, end := range slices.Backward(ends) {
		if end.inEcho > len(shown) && strings.HasSuffix(whole, echoed[:end.inEcho]) {
			return text[end.inText:]
		}
	}
	return text
}

// splitTyped splits a person's turn into what they typed and what was printed. continuation
// is the continuation prompt of their further lines, if they typed any.
func splitTyped(text, continuation string) (typed, output string) {
	typed, output, _ = strings.Cut(text, "\n")
	for continuation != "" && output != "" {
		line, rest, _ := strings.Cut(output, "\n")
		more, ok := afterPrefix(line, stripSpace(continuation))
		if !ok {
			break
		}
		typed += "\n" + strings.TrimPrefix(more, " ")
		output = rest
	}
	return typed, output
}

// afterPrompt returns what follows the first prompt that starts a line of text, or all the text if there is none.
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

// beforePrompt returns the output on the prompt's row, which a program leaves there if it prints no final newline.
func beforePrompt(row, prompt string) string {
	output, ok := strings.CutSuffix(stripSpace(row), prompt)
	if !ok || prompt == "" {
		return ""
	}
	rest, _ := afterPrefix(row, output)
	return row[:len(row)-len(rest)]
}

// trimOutput removes the spaces at the ends of lines, and the blank lines around the text.
func trimOutput(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}
