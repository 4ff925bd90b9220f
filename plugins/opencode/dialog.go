package opencode

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// maxDialogHeight is the height at which a permission dialog cuts its text, without saying so.
const maxDialogHeight = 15

// hiddenSummary is the summary of a request whose subject is not on the screen.
const hiddenSummary = "a permission"

var (
	overlayTitle = screen.NewPattern(`  ([^\s┃](?:\S| \S)*) {2,}(esc(?:/enter)?)(?:  |\s*$)`)
	buttonRow    = screen.NewPattern(`^[ ┃]*(Allow)\b.*(Allow)\b.*(Rej)`)
	firstOption  = screen.NewPattern(`^1\. `)
	diffRow      = screen.NewPattern(`^\d+(?: |$)`)
	// questionTabs matches the row above several questions, of which one shows at a time.
	questionTabs = screen.NewPattern(`  Confirm$`)
)

// findOverlay finds a window such as the command palette by its title line, which has a bold
// title on the left and "esc" on the right.
func findOverlay(lines []types.Line) (string, types.Line, bool) {
	for _, line := range lines {
		if !screen.Contains(line.Text, "  esc") {
			continue
		}
		at := overlayTitle().FindStringSubmatchIndex(line.Text)
		if at == nil {
			continue
		}
		title := screen.StyleAt(line, at[2])
		key := screen.StyleAt(line, at[4])
		// The text of a reply, a prompt or a draft starts in column 5, and a theme may have no backgrounds.
		if screen.Cells(line.Text[:at[2]]) == 5 && title.Background == screen.StyleAt(line, 0).Background {
			continue
		}
		hasTitleStyle := title.Bold && !key.Bold && key.Foreground != title.Foreground
		hasTitleShape := at[4]-at[3] > 8 && !strings.ContainsAny(line.Text, "■⬝")
		if hasTitleStyle || hasTitleShape && !screen.HasColor(lines) {
			return line.Text[at[2]:at[3]], line, true
		}
	}
	return "", types.Line{}, false
}

// readQuestion reads the rows of a dialog in which the model asks a question.
func readQuestion(rows []types.Line, mayBeCut bool) types.Request {
	title := rowText(rows[0])
	first := slices.IndexFunc(rows, func(line types.Line) bool { return firstOption.Match(rowText(line)) })
	if first <= 0 {
		return types.Request{Summary: title, Partial: true, Deny: []string{"Escape"}}
	}
	return types.Request{Summary: joinRows(rows[:first]), Partial: mayBeCut || questionTabs.Match(title), Deny: []string{"Escape"}}
}

// readPermission reads the rows between a dialog's title and its buttons. The first row has an
// icon and a heading.
func readPermission(body []types.Line, buttons types.Line, mayBeCut bool) types.Request {
	request := types.Request{Approve: allowOnceKeys(buttons), Deny: []string{"Escape"}}
	switch {
	case len(body) == 0:
		request.Summary = hiddenSummary
		request.Partial = true
	case strings.EqualFold(rowText(body[0]), "# Shell command"):
		request.Summary = strings.TrimPrefix(joinCommand(body[1:], buttons), "$ ")
		request.Partial = mayBeCut
		if len(body) == 1 { // a busy machine draws the command later than its dialog
			request.Summary = "a shell command"
			request.Partial = true
		}
	default:
		// A diff or a list may follow. A heading that wraps stays indented under its icon.
		continuesHeading := func(line types.Line) bool {
			return strings.HasPrefix(line.Text[screen.Indent(line):], bar+"      ") && !diffRow.Match(rowText(line))
		}
		end := 1
		for end < len(body) && continuesHeading(body[end]) {
			end++
		}
		_, request.Summary, _ = strings.Cut(joinRows(body[:end]), " ")
		request.Partial = mayBeCut && end == len(body) || screen.IsElided(types.Line{Text: request.Summary})
	}
	return request
}

// joinCommand puts a command on one line, with ⏎ where a row ends although the
// next word would have fitted.
func joinCommand(rows []types.Line, buttons types.Line) string {
	width := screen.Cells(rowText(buttons)) - 3 // the keys' hints run into the margin
	for _, row := range rows {
		width = max(width, screen.Cells(rowText(row)))
	}
	var command string
	for i, row := range rows {
		word, _, _ := strings.Cut(rowText(row), " ")
		if i > 0 && screen.Cells(rowText(rows[i-1])+" "+word) < width {
			command += " ⏎"
		}
		command += " " + rowText(row)
	}
	return strings.TrimSpace(command)
}

// allowOnceKeys returns the keys that move from the selected button to "Allow once", and press
// it.
func allowOnceKeys(buttons types.Line) []string {
	at := buttonRow().FindStringSubmatchIndex(buttons.Text)
	selected := screen.SelectedButton(buttons, at[2], at[4], at[6])
	if selected < 0 {
		return nil
	}
	return screen.MoveKeys(selected, 0, "Left", "Right", "Enter")
}
