package codex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

var (
	// dialogHint matches the row of keys that closes every dialog and full-screen view.
	dialogHint = kit.Pattern(`(?:^ +|Press |[·|] |  )(?:enter|esc|q)(?:/\w+)? [a-z]`)
	choice     = kit.Pattern(`^ *([›>] )?(\d+)\. (\S.*?)(?:  .*)?$`)
	onceChoice = kit.Pattern(`^(?:Yes, proceed|Yes, just this once|Allow$)`)

	approvalHeading = kit.Pattern(`^  (?:Would you like to|Do you want to) `)
	formHeading     = kit.Pattern(`^  (Field|Question) \d+/\d+`)
	// subject matches the row of an approval where what it is for begins.
	subject = kit.Pattern(`^  (?:\$|Destination:) `)
	cutNote = kit.Pattern(`^  \[… \d+ lines?\]`)
)

// startDialogs are for a person alone to answer.
var startDialogs = []struct{ words, rule, detail string }{
	{"Trust this folder?", "trust", `Codex asks whether you trust this folder; Enter on "Trust and continue" accepts`},
	{"Hooks need review", "hook-trust", "Codex asks you to review new or changed hooks; 2 and Enter trusts them all"},
	{"Sign in with ChatGPT", "sign-in", "Codex asks you to sign in; pick a way and press Enter, or run `codex login`"},
}

// readDialog reads a screen on which something has taken the input's place.
func readDialog(screen types.Screen, t title) types.Observation {
	lines := trimEnd(screen.Lines)
	hints := closing(lines)
	if !t.asking && !namesKeys(lines) {
		if t.working {
			return types.Observation{State: types.StateBusy, Rule: "title", Evidence: []string{t.text}}
		}
		return types.Observation{State: types.StateUnknown}
	}
	body, choices := splitDialog(lines)
	if seen, ok := readRequest(body, choices, screen.Width); ok {
		return seen
	}
	for _, dialog := range startDialogs {
		if !slices.ContainsFunc(lines, func(line types.Line) bool { return strings.HasPrefix(line.Text, markReply) }) &&
			strings.Contains(kit.Flow(lines), dialog.words) {
			return blocked(dialog.rule, dialog.detail, hints...)
		}
	}
	detail := "a dialog is open"
	if heading := kit.LastIndex(body, func(line types.Line) bool { return kit.StyleAt(line, gutter).Bold }); heading >= 0 && choices != nil {
		detail += ": " + strings.TrimSpace(body[heading].Text)
	}
	return blocked("dialog", detail, hints...)
}

// closing returns the last two rows, as a row of keys wraps in a narrow pane.
func closing(lines []types.Line) []string { return kit.Texts(lines[max(len(lines)-2, 0):]...) }

func namesKeys(lines []types.Line) bool {
	return slices.ContainsFunc(closing(lines), dialogHint().MatchString)
}

// splitDialog cuts at the first choice. The body reaches up to the conversation's
// last mark, so that no line of a command can pass for the dialog's start.
func splitDialog(lines []types.Line) (body, choices []types.Line) {
	selected := kit.LastIndex(lines, func(line types.Line) bool {
		groups := choice().FindStringSubmatch(line.Text)
		return groups != nil && groups[1] != ""
	})
	first := kit.LastIndex(lines[:selected+1], func(line types.Line) bool {
		groups := choice().FindStringSubmatch(line.Text)
		return groups != nil && groups[2] == "1"
	})
	if first < 0 {
		return nil, nil
	}
	return lines[kit.LastIndex(lines[:first], atEdge)+1 : first], lines[first:]
}

// readRequest reads a permission dialog or a question. Escape refuses them all.
func readRequest(body, choices []types.Line, width int) (types.Observation, bool) {
	start := slices.IndexFunc(body, func(line types.Line) bool {
		return approvalHeading().MatchString(line.Text) || formHeading().MatchString(line.Text)
	})
	if start < 0 {
		return types.Observation{}, false
	}
	body = body[start:]
	rule, request := "permission", &types.Request{Summary: summary(body, width), Deny: []string{"Escape"}}
	if form := formHeading().FindStringSubmatch(body[0].Text); form != nil {
		request.Summary = kit.Flow(body[1:])
		if form[1] == "Question" {
			rule = "question"
		}
	}
	first := choice().FindStringSubmatch(strings.TrimRight(choices[0].Text, " "))
	switch {
	case slices.ContainsFunc(body, func(line types.Line) bool { return cutNote().MatchString(line.Text) }):
		// Nobody should approve what they were not shown.
		request.Summary += " (too long for the pane; read and answer it there)"
	case rule == "permission" && onceChoice().MatchString(first[3]):
		request.Approve = []string{"1"} // a digit answers wherever the selection is
	}
	seen := blocked(rule, request.Summary, kit.Texts(slices.Concat(body, choices)...)...)
	seen.Request = request
	return seen, true
}

// summary gives an approval's command or files, or else all that it says.
func summary(body []types.Line, width int) string {
	start := slices.IndexFunc(body, func(line types.Line) bool { return subject().MatchString(line.Text) })
	if start < 0 {
		return kit.Flow(body)
	}
	text := kit.Flow(body[start:])
	if width > 0 {
		text = joinRows(kit.Texts(body[start:]...), width-2*gutter)
	}
	if command, found := strings.CutPrefix(text, "$ "); found {
		return "run " + command
	}
	return "edit " + strings.ReplaceAll(text, "Destination: ", "")
}

// joinRows undoes the wrapping, and marks the line breaks that it cannot explain.
func joinRows(rows []string, width int) string {
	var lines, wrapped []string
	for i, row := range rows {
		wrapped = append(wrapped, strings.TrimSpace(row))
		if i+1 == len(rows) || utf8.RuneCountInString(row[gutter:]+" "+strings.Fields(rows[i+1])[0]) <= width {
			lines, wrapped = append(lines, kit.Unwrap(wrapped, width)), nil
		}
	}
	return strings.Join(lines, " ⏎ ")
}
