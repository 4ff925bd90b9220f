package opencode

import (
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// closingMark starts the line that ends a turn: agent, model and how it went.
const closingMark = "▣"

var (
	duration = screen.NewPattern(`· \d[\d.]*(?:ms|s|m|h|d)(?: \d+[smh])?$`)

	// OpenCode shows a provider's error in the provider's own words.
	limitText   = screen.NewPattern(`\b429\b|rate.?limit|too many req|\bquota\b|usage (?:limit|exceeded)|limit reached|resource.{1,10}exhausted|way too hot`)
	networkText = screen.NewPattern(`\b5\d\d\b|overloaded|internal (?:server )?error|unavailable|bad gateway|cannot connect|unable to connect|connection|timed? ?out|fetch failed`)
	errorText   = screen.NewPattern(`\berror\b|\binvalid\b|unauthori[sz]ed|forbidden|\bapi.key\b|\bcredit|not found|\brefuses?\b`)
	// A tool's output, or a message.
	notError = screen.NewPattern(`^(?:[$#←] |\[crux\])`)
)

// classifyError tells the kinds of error apart by their wording.
func classifyError(text string) types.Ending {
	switch {
	case limitText.Match(text):
		return types.EndLimited
	case networkText.Match(text):
		return types.EndUnreachable
	}
	return types.EndFailed
}

func isClosingLine(paragraph []types.Line) bool {
	return len(paragraph) > 0 && !hasBar(paragraph[0]) && strings.HasPrefix(rowText(paragraph[0]), closingMark)
}

// lastTurn returns how the conversation says that its last turn ended, the
// error if there was one, and the lines that say so.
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

// isError tells an error from the other barred blocks. Its text is muted, as the
// model's name is; a prompt's is not, and a tool's output has an invisible bar.
func isError(before, block []types.Line, closing types.Line) bool {
	if len(block) < 2 || !hasBar(block[0]) {
		return false
	}
	row := block[len(block)-2]
	if screen.HasColor(block) {
		return styleOf(row, rowText(row)).Foreground == styleOf(closing, "·").Foreground &&
			styleOf(row, bar).Foreground != screen.StyleAt(row, 0).Background
	}
	// Without colours there are only its words, and that a prompt follows a closed turn.
	_, previous := screen.LastParagraph(before)
	text := joinRows(block)
	return len(previous) > 0 && !isClosingLine(previous) && !notError.Match(text) &&
		!duration.Match(rowText(closing)) && (errorText.Match(text) || classifyError(text) != types.EndFailed)
}
