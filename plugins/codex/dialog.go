package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

var (
	// dialogHint matches the row of key hints that ends every dialog and full-screen view.
	dialogHint = screen.NewPattern(`(?:^ +|Press |[·|] |  )(?:enter|esc|q)(?:/\w+)? [a-z]`)
	onceChoice = screen.NewPattern(`^(?:Yes, proceed|Yes, just this once|Allow$)`)

	approvalHeading = screen.NewPattern(`^  (?:Would you like to|Do you want to) `)
	formHeading     = screen.NewPattern(`^  (Field|Question) \d+/(\d+)`)
	// subjectRow matches the row of an approval dialog at which its command or its files begin.
	subjectRow  = screen.NewPattern(`^  (?:\$|Destination:) `)
	destination = screen.NewPattern(`Destination: `)
)

// lastRows returns the last two rows, since the key hints wrap in a narrow pane.
func lastRows(lines []types.Line) []string { return screen.Texts(lines[max(len(lines)-2, 0):]...) }

func hasKeyHints(lines []types.Line) bool {
	return slices.ContainsFunc(lastRows(lines), dialogHint.Match)
}

// findDialogMenu finds a dialog's menu. Unlike a list in the conversation, it has a selected
// row, and key hints but no entries below it. A dim pointer is the mark of a sent message.
func findDialogMenu(lines []types.Line) (screen.Menu, bool) {
	menu, found := screen.LastMenu(lines)
	if !found || len(menu.Choices) < 2 || menu.Selected < 0 {
		return menu, false
	}
	isDim := screen.StyleAt(lines[menu.Choices[menu.Selected].Row], 0).Dim
	below := lines[menu.End():]
	hasEntryBelow := slices.ContainsFunc(below, entryMark.MatchLine) || slices.ContainsFunc(below, doneLine.MatchLine)
	return menu, !isDim && len(below) > 0 && !hasEntryBelow
}

// readRequest reads a permission dialog or a question. Escape refuses them all.
func readRequest(body []types.Line, menu screen.Menu, width int) (types.Observation, bool) {
	start := slices.IndexFunc(body, func(line types.Line) bool {
		return approvalHeading.MatchLine(line) || formHeading.MatchLine(line)
	})
	if start < 0 {
		return types.Observation{}, false
	}
	body = body[start:]
	rule := "permission"
	request := &types.Request{Summary: summary(body, width), Deny: []string{"Escape"}}
	request.Partial = slices.ContainsFunc(body[max(slices.IndexFunc(body, subjectRow.MatchLine), 0):], screen.IsElided)
	if form := formHeading().FindStringSubmatch(body[0].Text); form != nil {
		request.Summary = screen.Join(body[1:])
		request.Partial = request.Partial || form[2] != "1" || request.Summary == ""
		if strings.EqualFold(form[1], "Question") {
			rule = "question"
		}
	}
	once := menu.Index(onceChoice)
	if rule == "permission" && once >= 0 {
		request.Approve = []string{menu.Choices[once].Number} // a digit answers wherever the selection is
	}
	obs := kit.Blocked(rule, request.Summary, screen.Texts(body...)...)
	obs.Request = request
	return obs, true
}

// summary returns an approval's command or files, or else its whole text.
func summary(body []types.Line, width int) string {
	start := slices.IndexFunc(body, subjectRow.MatchLine)
	if start < 0 {
		return screen.Join(body)
	}
	text := screen.Join(body[start:])
	if width > 0 {
		rows := screen.Texts(body[start:]...)
		for i, row := range rows {
			rows[i] = strings.TrimSpace(row)
		}
		text = screen.OneLine(rows, width-2*markWidth)
	}
	if command, found := strings.CutPrefix(text, "$ "); found {
		return "run " + command
	}
	return "edit " + destination().ReplaceAllString(text, "")
}
