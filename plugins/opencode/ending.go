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
	limitText = screen.NewPattern(`\b429\b|rate.?limit|too many req|\bquota\b|usage (?:limit|exceeded)|limit reached|resource.{1,10}exhausted|way too hot`)
	netText   = screen.NewPattern(`\b5\d\d\b|overloaded|internal (?:server )?error|unavailable|bad gateway|cannot connect|unable to connect|connection|timed? ?out|fetch failed`)
	errorText = screen.NewPattern(`\berror\b|\binvalid\b|unauthori[sz]ed|forbidden|\bapi.key\b|\bcredit|not found|\brefuses?\b`)
	// A tool's output, or a message.
	notError = screen.NewPattern(`^(?:[$#←] |\[crux\])`)
)

// failure tells the kinds of error apart by their wording.
func failure(text string) types.Ending {
	switch {
	case limitText.Match(text):
		return types.EndLimited
	case netText.Match(text):
		return types.EndUnreachable
	}
	return types.EndFailed
}

func closes(paragraph []types.Line) bool {
	return len(paragraph) > 0 && !barred(paragraph[0]) && strings.HasPrefix(inside(paragraph[0]), closingMark)
}

// lastTurn returns how the conversation says that its last turn ended, the
// error if there was one, and the lines that say so.
func lastTurn(conversation []types.Line) (types.Ending, string, []types.Line) {
	before, closing := screen.LastParagraph(conversation)
	if !closes(closing) {
		return "", "", nil
	}
	before, block := screen.LastParagraph(before)
	switch {
	case isError(before, block, closing[0]):
		return failure(unwrap(block)), unwrap(block), block
	case duration.Match(unwrap(closing)):
		return types.EndAnswered, "", closing
	}
	return types.EndInterrupted, "", closing // or a tool was refused, which also ends a turn
}

// isError tells an error from the other barred blocks. Its text is muted, as the
// model's name is; a prompt's is not, and a tool's output has an invisible bar.
func isError(before, block []types.Line, closing types.Line) bool {
	if len(block) < 2 || !barred(block[0]) {
		return false
	}
	row := block[len(block)-2]
	if screen.Styled(block) {
		return styleOf(row, inside(row)).Foreground == styleOf(closing, "·").Foreground &&
			styleOf(row, bar).Foreground != screen.StyleAt(row, 0).Background
	}
	// Without colours there are only its words, and that a prompt follows a closed turn.
	_, previous := screen.LastParagraph(before)
	text := unwrap(block)
	return len(previous) > 0 && !closes(previous) && !notError.Match(text) &&
		!duration.Match(inside(closing)) && (errorText.Match(text) || failure(text) != types.EndFailed)
}
