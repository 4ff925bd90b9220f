package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	// dialogHint matches the row of keys that closes every dialog and full-screen view.
	dialogHint = screen.NewPattern(`(?:^ +|Press |[·|] |  )(?:enter|esc|q)(?:/\w+)? [a-z]`)
	onceChoice = screen.NewPattern(`^(?:Yes, proceed|Yes, just this once|Allow$)`)

	approvalHeading = screen.NewPattern(`^  (?:Would you like to|Do you want to) `)
	formHeading     = screen.NewPattern(`^  (Field|Question) \d+/(\d+)`)
	// subjectRow matches the row of an approval where what it is for begins.
	subjectRow  = screen.NewPattern(`^  (?:\$|Destination:) `)
	destination = screen.NewPattern(`Destination: `)
)

// startupDialogs are for a person alone to answer.
var startupDialogs = []struct{ words, rule, detail string }{
	{"Trust this folder?", "trust", `Codex asks whether you trust this folder; Enter on "Trust and continue" accepts`},
	{"Hooks need review", "hook-trust", "Codex asks you to review new or changed hooks; 2 and Enter trusts them all"},
	{"Sign in with ChatGPT", "sign-in", "Codex asks you to sign in; pick a way and press Enter, or run `codex login`"},
	{"Try new model", "model-migration", "Codex offers a newer model than the one that is set; answer in its pane, or set a current model"},
}

// readDialog reads a screen on which something has taken the input's place.
func readDialog(s types.Screen, t title) types.Observation {
	lines := slices.DeleteFunc(slices.Clone(screen.TrimEnd(s.Lines)), screen.IsSolidLine)
	hints := lastRows(lines)
	menu, hasMenu := findDialogMenu(lines)
	if !t.isAsking && !hasMenu && !hasKeyHints(lines) {
		if t.isWorking {
			return types.Observation{State: types.StateBusy, Rule: "title", Evidence: []string{t.text}}
		}
		return types.Observation{State: types.StateUnknown}
	}
	var body []types.Line
	if hasMenu {
		// The body reaches up to the conversation's last mark, so that no line
		// of a command can pass for the dialog's start.
		body = lines[screen.LastIndex(lines[:menu.Row()], screen.IsAtMargin)+1 : menu.Row()]
		if obs, ok := readRequest(body, menu, s.Width); ok {
			obs.Evidence = append(obs.Evidence, screen.Texts(lines[menu.Row():]...)...)
			return obs
		}
	}
	if !slices.ContainsFunc(lines, func(line types.Line) bool { return strings.HasPrefix(line.Text, markReply) }) {
		words := screen.Join(lines)
		for _, dialog := range startupDialogs {
			if screen.Contains(words, dialog.words) {
				return blocked(dialog.rule, dialog.detail, hints...)
			}
		}
	}
	detail := "a dialog is open"
	if heading := screen.LastIndex(body, func(line types.Line) bool { return screen.StyleAt(line, markWidth).Bold }); heading >= 0 {
		detail += ": " + strings.TrimSpace(body[heading].Text)
	}
	return blocked("dialog", detail, hints...)
}

// lastRows returns the last two rows, as a row of keys wraps in a narrow pane.
func lastRows(lines []types.Line) []string { return screen.Texts(lines[max(len(lines)-2, 0):]...) }

func hasKeyHints(lines []types.Line) bool {
	return slices.ContainsFunc(lastRows(lines), dialogHint.Match)
}

// findDialogMenu finds a list with a selected row, which is not in the conversation:
// the keys follow it, and no later entry. A dim pointer is a sent message's mark.
func findDialogMenu(lines []types.Line) (screen.Menu, bool) {
	menu, found := screen.LastMenu(lines)
	if !found || len(menu.Choices) < 2 || menu.Selected < 0 || screen.StyleAt(lines[menu.Choices[menu.Selected].Row], 0).Dim {
		return menu, false
	}
	below := lines[menu.End():]
	return menu, len(below) > 0 && !slices.ContainsFunc(below, entryMark.MatchLine) && !slices.ContainsFunc(below, doneLine.MatchLine)
}

// readRequest reads a permission dialog or a question. Escape refuses them all.
func readRequest(body []types.Line, menu screen.Menu, width int) (types.Observation, bool) {
	start := slices.IndexFunc(body, func(line types.Line) bool { return approvalHeading.MatchLine(line) || formHeading.MatchLine(line) })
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
	if once := menu.Index(onceChoice); rule == "permission" && once >= 0 {
		request.Approve = []string{menu.Choices[once].Number} // a digit answers wherever the selection is
	}
	obs := blocked(rule, request.Summary, screen.Texts(body...)...)
	obs.Request = request
	return obs, true
}

// summary gives an approval's command or files, or else all that it says.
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
