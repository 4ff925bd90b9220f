package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// The marks that open an entry of the conversation.
const (
	markReply   = "✦"
	markError   = "✕"
	markInfo    = "ℹ"
	markWarning = "⚠"
	markQuota   = "⚡"
	markTool    = "╭" // stands for any row of a frame
	markPrompt  = " >"
)

var (
	cancelText = screen.NewPattern(`^(?:Request cancelled|User cancelled)`)
	limitText  = screen.NewPattern(`"code": ?429\b|RESOURCE_EXHAUSTED|Please wait and try again later|Possible quota limitations|` +
		`(?:exhausted|exceeded|reached) your (?:\S+ ){0,2}(?:quota|capacity)|Usage limit reached`)
	networkText = screen.NewPattern(`"code": ?5\d\d\b|Status: (?:INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED)|status: 5\d\d\b|fetch failed|` +
		`Error: terminated|\b(?:ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E[A-Z]+UNREACH)\b`)
)

const (
	apiError    = "[API Error"
	failureNote = "This request failed"
)

// entry is one item of the conversation. Its mark is "" for the banner, and for
// an entry whose start has scrolled away.
type entry struct {
	mark  string
	lines []types.Line
}

func parseEntries(conversation []types.Line) []entry {
	var all []entry
	marks := []string{markReply, markError, markInfo, markWarning, markQuota, markPrompt}
	for _, line := range conversation {
		i := slices.IndexFunc(marks, func(mark string) bool { return strings.HasPrefix(line.Text, mark) })
		switch {
		case i >= 0:
			all = append(all, entry{marks[i], []types.Line{line}})
		case screen.IsAtMargin(line) && screen.IsBorder(line):
			all = append(all, entry{markTool, []types.Line{line}})
		case screen.IsAtMargin(line) || len(all) == 0 && !screen.IsBlank(line):
			all = append(all, entry{"", []types.Line{line}})
		case len(all) > 0:
			all[len(all)-1].lines = append(all[len(all)-1].lines, line)
		}
	}
	return all
}

// text returns the entry's first paragraph as one line. Later ones can be hints
// that the input's surroundings put there.
func (e entry) text() string {
	return strings.TrimSpace(strings.TrimPrefix(screen.Join(screen.FirstParagraph(e.lines)), e.mark))
}

// classifyError tells the kinds of error apart by Gemini CLI's wording.
func classifyError(text string) types.Ending {
	switch {
	case networkText.Match(text):
		return types.EndUnreachable
	case limitText.Match(text):
		return types.EndLimited
	}
	return types.EndFailed
}

// lastTurn returns how the conversation says that its last turn ended, and the
// entry that says so. Errors of start-up and of commands end no turn.
func lastTurn(all []entry) (types.Ending, entry) {
	for i, e := range slices.Backward(all) {
		switch text := e.text(); {
		case e.mark == markPrompt || e.mark == markTool:
			return "", entry{}
		case e.mark == markReply:
			return types.EndAnswered, e
		case e.mark == markInfo && cancelText.Match(text):
			return types.EndInterrupted, e
		case e.mark == markInfo && screen.HasPrefix(text, failureNote):
			if i > 0 && (all[i-1].mark == markError || all[i-1].mark == "") {
				e = all[i-1]
			}
			return classifyError(e.text()), e
		case e.mark == markError && screen.HasPrefix(text, apiError), e.mark == markQuota && limitText.Match(text):
			return classifyError(text), e
		}
	}
	return "", entry{}
}

// flow joins texts into one line, with single spaces.
func flow(texts []string) string { return strings.Join(strings.Fields(strings.Join(texts, " ")), " ") }
