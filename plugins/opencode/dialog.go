package opencode

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// maxDialogHeight is the height at which a permission dialog cuts its text, without a sign.
const maxDialogHeight = 15

// hiddenSummary is the summary of a request of which nothing shows.
const hiddenSummary = "a permission"

var (
	overlayTitle = screen.NewPattern(`  ([^\s┃](?:\S| \S)*) {2,}(esc(?:/enter)?)(?:  |\s*$)`)
	buttonRow    = screen.NewPattern(`^[ ┃]*(Allow)\b.*(Allow)\b.*(Rej)`)
	firstOption  = screen.NewPattern(`^1\. `)
	diffRow      = screen.NewPattern(`^\d+(?: |$)`)
	questionKeys = screen.NewPattern(`\benter\b.*\besc\b`)
	// questionTabs stand over several questions, of which one shows at a time.
	questionTabs   = screen.NewPattern(`  Confirm$`)
	subagentFooter = screen.NewPattern(`Parent .*Prev .*Next`)
)

// readOverlay finds the command palette and its like, which float over an input
// that still looks ready. Each has a bold title with "esc" at the far end.
func readOverlay(lines []types.Line) (types.Observation, bool) {
	if len(lines) > 1 && screen.HasPrefix(lines[0].Text, " Diff ") && screen.IsSolidLine(lines[1]) {
		return blocked("diff-view", "the diff viewer is open; Esc closes it", screen.Texts(lines[0])...), true
	}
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
		apart := screen.Cells(line.Text[:at[2]]) != 5 || title.Background != screen.StyleAt(line, 0).Background
		drawn := title.Bold && !key.Bold && key.Foreground != title.Foreground
		if apart && (drawn || !screen.HasColor(lines) && at[4]-at[3] > 8 && !strings.ContainsAny(line.Text, "■⬝")) {
			return blocked("overlay", line.Text[at[2]:at[3]]+" is open; Esc closes it", strings.TrimSpace(line.Text)), true
		}
	}
	return types.Observation{}, false
}

// readDialog reads what has taken the input's place.
func readDialog(l layout) types.Observation {
	rows := slices.DeleteFunc(slices.Clone(l.block), func(line types.Line) bool { return rowText(line) == "" })
	if len(rows) == 0 || screen.Join(l.below) != "" {
		return types.Observation{State: types.StateUnknown}
	}
	matches := func(pattern func(string) bool) func(types.Line) bool {
		return func(line types.Line) bool { return pattern(rowText(line)) }
	}
	title := rowText(rows[0])
	evidence := screen.Texts(rows...)
	switch buttons := screen.LastIndex(rows, buttonRow.MatchLine); {
	case screen.HasPrefix(title, "△ Always allow"):
		return blocked("always", "OpenCode asks whether to always allow this; Esc goes back", evidence...)
	case screen.HasPrefix(title, "△ Reject permission"):
		// The second step of refusing a subagent.
		obs := blocked("reject", "OpenCode asks why a subagent was refused; Enter goes on", evidence...)
		obs.Request = &types.Request{Summary: "Confirm the refusal of a subagent's request", Deny: []string{"Enter"}}
		return obs
	case buttons > 0:
		request := readPermission(rows[1:buttons], rows[buttons], len(l.block) == maxDialogHeight || l.top == 0)
		obs := blocked("permission", "Permission required: "+request.Summary, evidence...)
		obs.Request = &request
		return obs
	case screen.HasPrefix(title, "△ Permission"):
		obs := blocked("permission", "Permission required; the pane is too small to show for what", evidence...)
		obs.Request = &types.Request{Summary: hiddenSummary, Partial: true, Deny: []string{"Escape"}}
		return obs
	case questionKeys.Match(joinRows(rows[max(len(rows)-3, 0):])):
		question := title
		first := slices.IndexFunc(rows, matches(firstOption.Match))
		if first > 0 {
			question = joinRows(rows[:first])
		}
		obs := blocked("question", question, evidence...)
		obs.Request = &types.Request{Summary: question, Partial: first <= 0 || l.top == 0 || questionTabs.Match(title), Deny: []string{"Escape"}}
		return obs
	case subagentFooter.Match(joinRows(rows)):
		return blocked("subagent-view", "a subagent's session is open; Up goes back", evidence...)
	}
	return types.Observation{State: types.StateUnknown}
}

// readPermission reads the rows between a dialog's title and its buttons. The first
// is an icon and a heading.
func readPermission(body []types.Line, buttons types.Line, full bool) types.Request {
	request := types.Request{Approve: allowOnceKeys(buttons), Deny: []string{"Escape"}}
	switch {
	case len(body) == 0:
		request.Summary = hiddenSummary
		request.Partial = true
	case strings.EqualFold(rowText(body[0]), "# Shell command"):
		request.Summary = strings.TrimPrefix(joinCommand(body[1:], buttons), "$ ")
		request.Partial = full
		if len(body) == 1 { // a busy machine draws the command later than its dialog
			request.Summary = "a shell command"
			request.Partial = true
		}
	default:
		// A diff or a list may follow. A heading that wraps stays indented under its icon.
		end := 1
		for end < len(body) && strings.HasPrefix(body[end].Text[screen.Indent(body[end]):], bar+"      ") && !diffRow.Match(rowText(body[end])) {
			end++
		}
		_, request.Summary, _ = strings.Cut(joinRows(body[:end]), " ")
		request.Partial = full && end == len(body) || screen.IsElided(types.Line{Text: request.Summary})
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
		if word, _, _ := strings.Cut(rowText(row), " "); i > 0 && screen.Cells(rowText(rows[i-1])+" "+word) < width {
			command += " ⏎"
		}
		command += " " + rowText(row)
	}
	return strings.TrimSpace(command)
}

// allowOnceKeys finds the selected button by its background, and leads from there to the first.
func allowOnceKeys(buttons types.Line) []string {
	at := buttonRow().FindStringSubmatchIndex(buttons.Text)
	selected := screen.SelectedButton(buttons, at[2], at[4], at[6])
	if selected < 0 {
		return nil
	}
	return screen.MoveKeys(selected, 0, "Left", "Right", "Enter")
}
