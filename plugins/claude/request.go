package claude

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

var (
	// A command's or a file's own lines never start this far left.
	answerRow    = kit.Pattern(`^ ([❯ ↑↓]) (\d+)\. (.*?) *$`)
	chatChoice   = kit.Pattern(`^[❯ ]*(?:\d+\. )?Chat about this *$`)
	fileQuestion = kit.Pattern(`^Do you want to (?:create|overwrite|make this edit|insert|delete) `)
	planQuestion = kit.Pattern(`(?:plan mode|Would you like to proceed)\?$`)
)

// readRequest returns what the model asks for in a dialog, or nil if the dialog is
// Claude Code's own. edge is the rule over the panel, and "" if that is off the screen.
func readRequest(panel []types.Line, edge, hints string) *types.Request {
	asked, deny := question(panel), []string{"Escape"}
	first := kit.LastIndex(panel, func(line types.Line) bool { return strings.HasPrefix(strings.TrimLeft(line.Text, " ❯"), "1. ") })
	if first < 0 || strings.Contains(hints, "Enter to confirm") {
		return nil
	}
	yes := answerRow().FindStringSubmatch(panel[first].Text)
	switch {
	case slices.ContainsFunc(panel[first:], func(line types.Line) bool { return chatChoice().MatchString(line.Text) }):
		text := slices.DeleteFunc(slices.Clone(panel[:first]), func(line types.Line) bool { return strings.ContainsAny(line.Text, "☐☒") })
		return &types.Request{Summary: "Question: " + kit.Flow(text), Deny: deny}
	case planQuestion().MatchString(asked): // each Yes changes the permission mode
		return &types.Request{Summary: "Plan mode: " + asked, Deny: deny}
	case yes == nil || !strings.HasPrefix(yes[3], "Yes") || !strings.HasPrefix(asked, "Do you want"):
		return nil
	}
	above := panel[:max(kit.LastIndex(panel[:first], func(line types.Line) bool { return strings.HasPrefix(line.Text, " Do you want") }), 0)]
	summary, whole := subject(above, edge, asked)
	request := &types.Request{Summary: summary, Deny: deny}
	// Nobody can approve what they were not shown. After Tab, Yes carries a person's note.
	if whole && yes[3] == "Yes" {
		request.Approve = approveKeys(panel[first:])
	}
	return request
}

// approveKeys picks the first choice by its digit, where Enter could hit an
// "always". Some choices are text fields that would take the digit, so it leaves them.
func approveKeys(answers []types.Line) []string {
	moves := 0
	for _, line := range answers {
		if groups := answerRow().FindStringSubmatch(line.Text); groups != nil {
			if groups[1] == "❯" {
				return append(slices.Repeat([]string{"Up"}, moves), "1")
			}
			moves++
		}
	}
	return nil
}

// subject reads what stands over a permission dialog's question: a heading, and
// between dashed rules a command, a tool's input or a file's content.
func subject(lines []types.Line, edge, asked string) (summary string, whole bool) {
	dashed := func(line types.Line) bool { return strings.HasPrefix(line.Text, "╌") }
	opens, closes := slices.IndexFunc(lines, dashed), kit.LastIndex(lines, dashed)
	head, body, rule := lines, lines[:0], edge
	if closes >= 0 {
		head, body, rule = nil, lines[:closes], lines[closes].Text
	}
	if opens < closes {
		head, body = lines[:opens], lines[opens+1:closes]
	}
	width := runewidth.StringWidth(strings.TrimRight(rule, " "))
	isFile := fileQuestion().MatchString(asked)
	if edge == "" || len(head) == 0 {
		shown := asked
		if !isFile {
			shown = oneLine(slices.Concat(head, body), width)
		}
		return "(the start is off the screen) " + shown, false
	}
	title, details := kit.Flow(head[:1]), head[1:]
	switch {
	case isFile:
		body = nil
	case strings.HasPrefix(title, "Bash command") && len(body) > 0:
		details = nil // a tip, and the model's own account of the command
	}
	return title + ": " + strings.TrimSpace(oneLine(details, width)+" "+oneLine(body, width)), true
}

// oneLine undoes a dialog's wrapping, and marks a line break with ⏎. The screen shows
// both alike, so a break counts only where the next word would have fitted.
func oneLine(lines []types.Line, width int) string {
	var text, rows []string
	room := 0
	for _, line := range lines {
		row, barred := strings.CutPrefix(strings.TrimRight(line.Text, " "), " │")
		row = strings.TrimPrefix(row, " ")
		word, _, _ := strings.Cut(row, " ")
		if len(rows) > 0 && runewidth.StringWidth(rows[len(rows)-1]+" "+word) <= room {
			text, rows = append(text, kit.Unwrap(rows, room)), nil
		}
		if room = width - 2; barred {
			room -= 2
		}
		if row != "" {
			rows = append(rows, row)
		}
	}
	if len(rows) > 0 {
		text = append(text, kit.Unwrap(rows, room))
	}
	return strings.Join(text, " ⏎ ")
}
