package pane

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// These compare what the input shows with what crux pasted. Agents wrap a text,
// scroll its start out of sight, and fold a long one into a mark.

// foldLabel matches what stands for a folded paste, such as [Pasted text #1 +31 lines].
var foldLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\[[^\[\]]*paste[^\[\]]*\]`) })

// textEndLength is how many bytes identify the end of a prompt.
const textEndLength = 40

// input identifies what the input holds.
func (m *FullScreenMachine) input() string { return stripSpace(m.obs.Seen.Input) }

// showsOnlyMessage reports an input with all of the message, folded or not, and nothing else.
func (m *FullScreenMachine) showsOnlyMessage() bool {
	input := m.input()
	prompt := m.strippedText()
	if input == "" || input == prompt {
		return input != ""
	}
	fold := m.findFoldLabel()
	return fold != nil && fold[1] == len(input) && strings.HasPrefix(prompt, input[:fold[0]])
}

// findFoldLabel returns where the input has the mark of a folded paste, or nil.
func (m *FullScreenMachine) findFoldLabel() []int {
	input := m.input()
	for _, at := range foldLabel().FindAllStringIndex(input, -1) {
		if !strings.Contains(m.strippedText(), input[at[0]:at[1]]) {
			return at
		}
	}
	return nil
}

// showsExtraText reports an input with text before or after the message, which a person
// must have typed. One that shows the message in some other way is not suspected.
func (m *FullScreenMachine) showsExtraText() bool {
	input := m.input()
	prompt := m.strippedText()
	if prompt == "" || m.isRaw() || strings.Contains(prompt, input) {
		return false
	}
	if strings.Index(input, stripSpace(m.senderLine())) > 0 {
		return true
	}
	if fold := m.findFoldLabel(); fold != nil {
		return !strings.HasSuffix(prompt, input[fold[1]:])
	}
	end := prompt[max(len(prompt)-textEndLength, 0):]
	return strings.Contains(input, end) && !strings.HasSuffix(input, end)
}

// holdsMessage reports an input that is as it was at the Enter, or that shows just the message.
func (m *FullScreenMachine) holdsMessage() bool {
	input := m.input()
	if input == m.Turn.Input || input == "" || m.job == nil {
		return input == m.Turn.Input
	}
	// How much of a long message's start is out of sight is known from its first Enter, until a resize.
	unknownStart := m.Turn.Input == "" || m.resizedAt > m.pastedAt
	return m.showsOnlyMessage() || unknownStart && strings.HasSuffix(m.strippedText(), input)
}

// isInputRestored reports that the input holds again what it did at a turn's Enter. Agents
// number the pastes that they fold, and a restored one gets a new number.
func (m *FullScreenMachine) isInputRestored(input string) bool {
	withoutDigits := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	return m.obs.Seen.Draft && input != "" && withoutDigits(m.input()) == withoutDigits(input)
}
