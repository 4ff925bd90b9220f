package pane

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// These compare what the input shows with what crux pasted. Agents wrap a text,
// scroll its start out of sight, and fold a long one into a mark.

// foldMark matches what stands for a folded paste, such as [Pasted text #1 +31 lines].
var foldMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\[[^\[\]]*paste[^\[\]]*\]`) })

// promptEnd is how many bytes identify the end of a prompt.
const promptEnd = 40

// input identifies what the input holds.
func (m *fullScreenMachine) input() string { return squeeze(m.obs.seen.Input) }

// showsJustMessage reports an input with all of the message, folded or not, and nothing else.
func (m *fullScreenMachine) showsJustMessage() bool {
	input := m.input()
	prompt := m.squeezedPrompt()
	if input == "" || input == prompt {
		return input != ""
	}
	fold := m.fold()
	return fold != nil && fold[1] == len(input) && strings.HasPrefix(prompt, input[:fold[0]])
}

// fold returns where the input has the mark of a folded paste, or nil.
func (m *fullScreenMachine) fold() []int {
	input := m.input()
	for _, at := range foldMark().FindAllStringIndex(input, -1) {
		if !strings.Contains(m.squeezedPrompt(), input[at[0]:at[1]]) {
			return at
		}
	}
	return nil
}

// showsMore reports an input with text before or after the message, which a person
// must have typed. One that shows the message in some other way is not suspected.
func (m *fullScreenMachine) showsMore() bool {
	input := m.input()
	prompt := m.squeezedPrompt()
	if prompt == "" || m.raw() || strings.Contains(prompt, input) {
		return false
	}
	if strings.Index(input, squeeze(m.senderLine())) > 0 {
		return true
	}
	if fold := m.fold(); fold != nil {
		return !strings.HasSuffix(prompt, input[fold[1]:])
	}
	end := prompt[max(len(prompt)-promptEnd, 0):]
	return strings.Contains(input, end) && !strings.HasSuffix(input, end)
}

// holdsMessage reports an input that is as it was at the Enter, or that shows just the message.
func (m *fullScreenMachine) holdsMessage() bool {
	input := m.input()
	if input == m.Turn.Input || input == "" || m.job == nil {
		return input == m.Turn.Input
	}
	// How much of a long message's start is out of sight is known from its first Enter, until a resize.
	unknownStart := m.Turn.Input == "" || m.resizedAt > m.pastedAt
	return m.showsJustMessage() || unknownStart && strings.HasSuffix(m.squeezedPrompt(), input)
}

// restored reports that the input holds again what it did at a turn's Enter. Agents
// number the pastes that they fold, and a restored one gets a new number.
func (m *fullScreenMachine) restored(input string) bool {
	withoutDigits := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	return m.obs.seen.Draft && input != "" && withoutDigits(m.input()) == withoutDigits(input)
}
