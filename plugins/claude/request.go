package claude

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	yesChoice = screen.NewPattern(`^Yes\b`)
	// denyChoice is a choice that only a tool's dialog has.
	denyChoice = screen.NewPattern(`^No, and tell Claude`)
	// customAnswerChoice matches a choice that only the model's questions have, and questionTabs
	// matches the row above such a question.
	customAnswerChoice = screen.NewPattern(`^(?:Chat about this|Type something)`)
	questionTabs       = screen.NewPattern(`^\s*(?:[←☐☒]|Ask(?: ·|  |\s*$))`)
	// submitTab ends the tabs of several questions, of which one shows at a time.
	submitTab    = screen.NewPattern(`(?:  |✔ )Submit\b|→\s*$`)
	fileQuestion = screen.NewPattern(`^Do you want to (?:create|overwrite|make this edit|insert|delete) `)
	planQuestion = screen.NewPattern(`(?:plan mode|Would you like to proceed)\?$`)
	doYouWant    = screen.NewPattern(`^\s*Do you want`)
)

// request returns the permission or the answer that the model asks for. It returns nil for
// Claude Code's own dialogs.
func (d dialog) request() *types.Request {
	if d.menu.Choices == nil {
		return nil
	}
	request := &types.Request{Deny: []string{"Escape"}}
	body := d.body()
	question := d.question()
	first := d.menu.Choices[0]
	tabbed := d.edge != "" && len(body) > 0 && questionTabs.MatchLine(body[0])
	switch {
	case tabbed:
		request.Summary = "Question: " + joinWithoutBar(body[1:])
		request.Partial = submitTab.MatchLine(body[0])
	case d.menu.Index(customAnswerChoice) >= 0:
		request.Summary = "Question: " + joinWithoutBar(body)
		request.Partial = d.edge == ""
	case first.Number != "1" || !yesChoice.Match(first.Label):
		return nil
	case planQuestion.Match(question): // each Yes changes the permission mode
		request.Summary = "Plan mode: " + question
	case d.isPermissionRequest(question):
		request.Summary, request.Partial = d.subject(question)
		// After Tab, the Yes choice carries a person's note, so crux approves only a plain Yes. It
		// presses the digit, which unlike Enter cannot pick an "always" choice. Some choices are text
		// fields that would take the digit as input, so the keys move to Yes first.
		if strings.EqualFold(first.Label, "Yes") && first.End == first.Row+1 && d.menu.Selected >= 0 {
			request.Approve = screen.MoveKeys(d.menu.Selected, 0, "Up", "Down", first.Number)
		}
	default:
		return nil
	}
	return request
}

// isPermissionRequest tells a tool's dialog from one in which Claude Code asks yes or no for itself.
func (d dialog) isPermissionRequest(question string) bool {
	return slices.ContainsFunc(d.body(), screen.IsDashedLine) || d.menu.Index(denyChoice) >= 0 ||
		doYouWant.Match(question) && !confirmHint.Match(d.hints) && !d.isBuiltInPanel()
}

// subject summarises what is above a permission dialog's question: a heading and, between dashed
// lines, a command, a tool's input or a file's content.
func (d dialog) subject(question string) (summary string, partial bool) {
	head := d.body()
	border := d.edge
	var content []types.Line
	if closes := screen.LastIndex(head, screen.IsDashedLine); closes >= 0 {
		opens := slices.IndexFunc(head, screen.IsDashedLine)
		border = head[closes].Text
		if opens < closes {
			content = head[opens+1 : closes]
			head = head[:opens]
		} else {
			content = head[:closes]
			head = nil
		}
	} else {
		head = head[:max(screen.LastIndex(head, doYouWant.MatchLine), 0)]
	}
	width := screen.Cells(strings.TrimRight(border, " "))
	isFile := fileQuestion.Match(question)
	if d.edge == "" || len(head) == 0 {
		if isFile {
			return question, true
		}
		return oneLine(slices.Concat(head, content), width), true
	}
	title := screen.Join(head[:1])
	details := head[1:]
	switch {
	case isFile:
		content = nil
	case screen.HasPrefix(title, "Bash command") && len(content) > 0:
		details = nil // a tip, and the model's description of the command
	}
	shown := strings.TrimSpace(oneLine(details, width) + " " + oneLine(content, width))
	elided := slices.ContainsFunc(slices.Concat(details, content, d.panel[d.menu.End():]), func(line types.Line) bool {
		return screen.IsElided(screen.Unframe(line))
	})
	return title + ": " + shown, elided || shown == ""
}

// oneLine undoes a dialog's wrapping. A text of several rows has a bar down its left.
func oneLine(lines []types.Line, width int) string {
	room := width - 2
	barred := len(lines) > 0 && !slices.ContainsFunc(lines, func(line types.Line) bool { return !screen.StartsWithBar(line) })
	if barred {
		room -= 2
	}
	rows := make([]string, len(lines))
	for i, line := range lines {
		row := strings.TrimRight(line.Text, " ")
		if barred {
			row, _ = screen.CutBar(row)
		}
		rows[i] = strings.TrimPrefix(row, " ")
	}
	return screen.OneLine(rows, room)
}
