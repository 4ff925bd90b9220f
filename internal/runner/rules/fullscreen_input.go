package rules

import (
	"regexp"
	"strings"
	"sync"
)

// This file compares what the input shows with what crux pasted. Agents wrap a text,
// scroll its start out of sight, and fold a long one into a label.

// foldLabel matches the label of a folded paste, such as [Pasted text #1 +31 lines].
var foldLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\[[^\[\]]*paste[^\[\]]*\]`) })

// textEndLength is how many bytes identify the end of a message.
const textEndLength = 40

// input returns what the input shows, without white space.
func (m *FullScreenMachine) input() string { return stripSpace(m.obs.Seen.Input) }

// showsOnlyMessage reports whether the input shows the whole message, folded or not, and nothing else.
func (m *FullScreenMachine) showsOnlyMessage() bool {
	input := m.input()
	text := m.strippedText()
	if input == "" || input == text {
		return input != ""
	}
	fold := m.findFoldLabel()
	return fold != nil && fold[1] == len(input) && strings.HasPrefix(text, input[:fold[0]])
}

// findFoldLabel returns the start and end of a folded paste's label in the input, or nil.
func (m *FullScreenMachine) findFoldLabel() []int {
	input := m.input()
	for _, at := range foldLabel().FindAllStringIndex(input, -1) {
		if !strings.Contains(m.strippedText(), input[at[0]:at[1]]) {
			return at
		}
	}
	return nil
}

// showsExtraText reports whether the input has text before or after the message, which a
// person must have typed. It is false if the input shows the message in an unknown form.
func (m *FullScreenMachine) showsExtraText() bool {
	input := m.input()
	text := m.strippedText()
	if text == "" || m.isRaw() || strings.Contains(text, input) {
		return false
	}
	if strings.Index(input, stripSpace(m.senderLine())) > 0 {
		return true
	}
	fold := m.findFoldLabel()
	if fold != nil {
		return !strings.HasSuffix(text, input[fold[1]:])
	}
	end := text[max(len(text)-textEndLength, 0):]
	return strings.Contains(input, end) && !strings.HasSuffix(input, end)
}

// holdsMessage reports whether the input is as it was at the Enter, or shows only the message.
func (m *FullScreenMachine) holdsMessage() bool {
	input := m.input()
	if input == m.Turn.Input || input == "" || m.job == nil {
		return input == m.Turn.Input
	}
	// The first Enter recorded how much of a long message's start is out of sight. A resize changes that.
	isStartUnknown := m.Turn.Input == "" || m.resizedAt > m.pastedAt
	return m.showsOnlyMessage() || isStartUnknown && strings.HasSuffix(m.strippedText(), input)
}

// isInputRestored reports whether the input again holds what it did at a turn's Enter.
// Digits are ignored, since agents number folded pastes and give a restored one a new number.
func (m *FullScreenMachine) isInputRestored(input string) bool {
	return m.obs.Seen.Draft && input != "" && withoutDigits(m.input()) == withoutDigits(input)
}
