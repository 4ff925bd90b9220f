package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// The marks that start an entry of the conversation.
const (
	markReply   = "✦"
	markError   = "✕"
	markInfo    = "ℹ"
	markWarning = "⚠"
	markQuota   = "⚡"
	markTool    = "╭" // stands for any row of a frame
	markPrompt  = " >"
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

// text returns the entry's first paragraph as one line. Later paragraphs can be hints that
// belong to the input.
func (e entry) text() string {
	return strings.TrimSpace(strings.TrimPrefix(screen.Join(screen.FirstParagraph(e.lines)), e.mark))
}

// lastTurn returns how the last turn in the conversation ended, and the entry that shows it.
// Errors from start-up and from slash commands end no turn.
func lastTurn(all []entry) (types.Ending, entry) {
	for i, e := range slices.Backward(all) {
		text := e.text()
		switch {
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
