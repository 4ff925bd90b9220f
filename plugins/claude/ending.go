package claude

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	doneLine      = screen.NewPattern(`^\S+ for \d[\d.]*(?:ms|[dhms])\b`)
	interruptText = screen.NewPattern(`^(?:Interrupted\b|(?:User )?rejected |(?:User )?declined to answer)`)
	// The overlay on a view that was scrolled up.
	scrolledUp = screen.NewPattern(`(?:Jump to bottom|new messages?)\b.*↓`)
	// Notices that can follow a turn's last entry.
	noticeText = screen.NewPattern(`^(?:Usage limit reached.* continu\w+ automatically|Unknown command|How is Claude doing)`)

	// Without colours, an error is known only by how it starts.
	errorText = screen.NewPattern(`^(?:API Error\b|Invalid API key|Invalid auth|Credit balance|Not logged in|Please run /login|OAuth token|Login expired|` +
		`Request timed out|Prompt is too long|Context limit reached|There's an issue with the selected model|Unable to connect)`)
	limitText = screen.NewPattern(`^(?:You['’]ve (?:hit|reached) your|You['’]re out of|Your org is out of usage|` +
		`(?:\w+ ){0,2}(?:usage|\d+-hour|weekly|session) limit reached|API Error:? (?:\(?429\b|Rate limit|[^·]*\(429\)|Server is temporarily limiting))`)
	networkText = screen.NewPattern(`^(?:API Error:? )?(?:\(?(?:Repeated )?5\d\d\b|Overloaded|Connection|Unable to connect|Can't reach|Request timed out|` +
		`No response|Network|Stream|fetch failed|The socket)|\b(?:ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E[A-Z]+UNREACH)\b`)
)

// classifyError tells the kinds of error apart by Claude Code's wording.
func classifyError(text string) types.Ending {
	switch {
	case limitText.Match(text):
		return types.EndLimited
	case networkText.Match(text):
		return types.EndUnreachable
	}
	return types.EndFailed
}

// lastTurn returns how the conversation says that its last turn ended, and the
// entry that says so.
func lastTurn(conversation []types.Line, width int) (types.Ending, entry) {
	if scrolledUp.Match(screen.Join(conversation[max(len(conversation)-2, 0):])) {
		return "", entry{} // what shows is an older turn
	}
	all := parseEntries(conversation)
	hasColor := screen.HasColor(conversation)
	for i, last := range slices.Backward(all) {
		var before entry
		if i > 0 {
			before = all[i-1]
		}
		text := last.text(width)
		switch {
		case last.mark == markPrompt || last.mark == markShell:
			return "", entry{}
		case last.mark == markStatus && doneLine.Match(text):
			return types.EndAnswered, last
		case last.mark == markResult && (interruptText.Match(text) || interruptText.Match(before.text(width))):
			return types.EndInterrupted, last
		case last.mark == markNotice && interruptText.Match(text):
			return types.EndInterrupted, last
		case (last.mark == markReply || last.mark == markNotice) && noticeText.Match(text):
		case isError(last, before, text, hasColor):
			return classifyError(text), last
		case last.mark == markReply && i == len(all)-1 && before.mark != markStatus:
			return types.EndAnswered, last // the done line can be switched off
		}
	}
	return "", entry{}
}

// isError tells Claude Code's report of an error from a reply in the same words:
// a reply is drawn in the default colour, and a tool's result in grey.
func isError(e, before entry, text string, hasColor bool) bool {
	if e.mark != markReply && e.mark != markResult && e.mark != markNotice {
		return false
	}
	known := errorText.Match(text) || limitText.Match(text)
	// No reply has a notice's mark, and every notice has a colour.
	if !hasColor || e.mark == markNotice {
		return known
	}
	mark, color := e.colors()
	warning := color != "" && (color == mark) == (e.mark == markReply)
	// In unknown words it must answer a prompt: commands colour their output too.
	return warning && (known || (before.mark == markPrompt && !strings.HasPrefix(before.text(0), "/")))
}
