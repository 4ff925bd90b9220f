package opencode

import (
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// closingMark starts the line that ends a turn, which names the agent, the model and the
// duration.
const closingMark = "▣"

var (
	duration = screen.NewPattern(`· \d[\d.]*(?:ms|s|m|h|d)(?: \d+[smh])?$`)

	// notError matches the start of a tool's output, or of a message from crux.
	notError = screen.NewPattern(`^(?:[$#←] |\[crux\])`)
)

func isClosingLine(paragraph []types.Line) bool {
	return len(paragraph) > 0 && !hasBar(paragraph[0]) && strings.HasPrefix(rowText(paragraph[0]), closingMark)
}

// lastTurn returns how the last turn in the conversation ended, its error if there was one, and
// the lines that show it.
func lastTurn(conversation []types.Line) (types.Ending, string, []types.Line) {
	before, closing := screen.LastParagraph(conversation)
	if !isClosingLine(closing) {
		return "", "", nil
	}
	before, block := screen.LastParagraph(before)
	switch {
	case isError(before, block, closing[0]):
		return classifyError(joinRows(block)), joinRows(block), block
	case duration.Match(joinRows(closing)):
		return types.EndAnswered, "", closing
	}
	return types.EndInterrupted, "", closing // or a tool was refused, which also ends a turn
}

// isError tells an error from the other blocks with a bar. An error's text has the same muted
// colour as the model's name in the closing line. A prompt's text does not, and the bar of a
// tool's output is invisible.
func isError(before, block []types.Line, closing types.Line) bool {
	if len(block) < 2 || !hasBar(block[0]) {
		return false
	}
	row := block[len(block)-2]
	if screen.HasColor(block) {
		return styleOf(row, rowText(row)).Foreground == styleOf(closing, "·").Foreground &&
			styleOf(row, bar).Foreground != screen.StyleAt(row, 0).Background
	}
	// Without colours, only the text identifies an error. A block that follows a closing line is a
	// prompt.
	_, previous := screen.LastParagraph(before)
	text := joinRows(block)
	return len(previous) > 0 && !isClosingLine(previous) && !notError.Match(text) &&
		!duration.Match(rowText(closing)) && (errorText.Match(text) || classifyError(text) != types.EndFailed)
}
