package opencode

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// tallestDialog is the height at which a permission dialog cuts its text, without a sign.
const tallestDialog = 15

// unseen is the summary of a request of which nothing shows.
const unseen = "a permission"

var (
	overlayTitle = screen.NewPattern(`  ([^\s┃](?:\S| \S)*) {2,}(esc(?:/enter)?)(?:  |\s*$)`)
	choices      = screen.NewPattern(`^[ ┃]*(Allow)\b.*(Allow)\b.*(Rej)`)
	option       = screen.NewPattern(`^1\. `)
	diffRow      = screen.NewPattern(`^\d+(?: |$)`)
	questionKeys = screen.NewPattern(`\benter\b.*\besc\b`)
	// questionTabs stand over several questions, of which one shows at a time.
	questionTabs = screen.NewPattern(`  Confirm$`)
	subagentFoot = screen.NewPattern(`Parent .*Prev .*Next`)
)

// readOverlay finds the command palette and its like, which float over an input
// that still looks ready. Each has a bold title with "esc" at the far end.
func readOverlay(lines []types.Line) (types.Observation, bool) {
	if len(lines) > 1 && screen.HasPrefix(lines[0].Text, " Diff ") && screen.IsRule(lines[1]) {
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
		if apart && (drawn || !screen.Styled(lines) && at[4]-at[3] > 8 && !strings.ContainsAny(line.Text, "■⬝")) {
			return blocked("overlay", line.Text[at[2]:at[3]]+" is open; Esc closes it", strings.TrimSpace(line.Text)), true
		}
	}
	return types.Observation{}, false
}

// readDialog reads what has taken the input's place.
func readDialog(l layout) types.Observation {
	rows := slices.DeleteFunc(slices.Clone(l.block), func(line types.Line) bool { return inside(line) == "" })
	if len(rows) == 0 || screen.Flow(l.below) != "" {
		return types.Observation{State: types.StateUnknown}
	}
	matches := func(pattern func(string) bool) func(types.Line) bool {
		return func(line types.Line) bool { return pattern(inside(line)) }
	}
	title := inside(rows[0])
	evidence := screen.Texts(rows...)
	switch buttons := screen.LastIndex(rows, choices.MatchLine); {
	case screen.HasPrefix(title, "△ Always allow"):
		return blocked("always", "OpenCode asks whether to always allow this; Esc goes back", evidence...)
	case screen.HasPrefix(title, "△ Reject permission"):
		// The second step of refusing a subagent.
		seen := blocked("reject", "OpenCode asks why a subagent was refused; Enter goes on", evidence...)
		seen.Request = &types.Request{Summary: "Confirm the refusal of a subagent's request", Deny: []string{"Enter"}}
		return seen
	case buttons > 0:
		request := permission(rows[1:buttons], rows[buttons], len(l.block) == tallestDialog || l.top == 0)
		seen := blocked("permission", "Permission required: "+request.Summary, evidence...)
		seen.Request = &request
		return seen
	case screen.HasPrefix(title, "△ Permission"):
		seen := blocked("permission", "Permission required; the pane is too small to show for what", evidence...)
		seen.Request = &types.Request{Summary: unseen, Partial: true, Deny: []string{"Escape"}}
		return seen
	case questionKeys.Match(unwrap(rows[max(len(rows)-3, 0):])):
		question := title
		first := slices.IndexFunc(rows, matches(option.Match))
		if first > 0 {
			question = unwrap(rows[:first])
		}
		seen := blocked("question", question, evidence...)
		seen.Request = &types.Request{Summary: question, Partial: first <= 0 || l.top == 0 || questionTabs.Match(title), Deny: []string{"Escape"}}
		return seen
	case subagentFoot.Match(unwrap(rows)):
		return blocked("subagent-view", "a subagent's session is open; Up goes back", evidence...)
	}
	return types.Observation{State: types.StateUnknown}
}

// permission reads the rows between a dialog's title and its buttons. The first
// is an icon and a heading.
func permission(body []types.Line, buttons types.Line, full bool) types.Request {
	request := types.Request{Approve: allowOnce(buttons), Deny: []string{"Escape"}}
	switch {
	case len(body) == 0:
		request.Summary = unseen
		request.Partial = true
	case strings.EqualFold(inside(body[0]), "# Shell command"):
		request.Summary = strings.TrimPrefix(joinCommand(body[1:], buttons), "$ ")
		request.Partial = full
		if len(body) == 1 { // a busy machine draws the command later than its dialog
			request.Summary = "a shell command"
			request.Partial = true
		}
	default:
		// A diff or a list may follow. A heading that wraps stays indented under its icon.
		end := 1
		for end < len(body) && strings.HasPrefix(body[end].Text[screen.Indent(body[end]):], bar+"      ") && !diffRow.Match(inside(body[end])) {
			end++
		}
		_, request.Summary, _ = strings.Cut(unwrap(body[:end]), " ")
		request.Partial = full && end == len(body) || screen.Elided(types.Line{Text: request.Summary})
	}
	return request
}

// joinCommand puts a command on one line, with ⏎ where a row ends although the
// next word would have fitted.
func joinCommand(rows []types.Line, buttons types.Line) string {
	width := screen.Cells(inside(buttons)) - 3 // the keys' hints run into the margin
	for _, row := range rows {
		width = max(width, screen.Cells(inside(row)))
	}
	var command string
	for i, row := range rows {
		if word, _, _ := strings.Cut(inside(row), " "); i > 0 && screen.Cells(inside(rows[i-1])+" "+word) < width {
			command += " ⏎"
		}
		command += " " + inside(row)
	}
	return strings.TrimSpace(command)
}

// allowOnce finds the selected button by its background, and leads from there to the first.
func allowOnce(buttons types.Line) []string {
	at := choices().FindStringSubmatchIndex(buttons.Text)
	selected := screen.SelectedButton(buttons, at[2], at[4], at[6])
	if selected < 0 {
		return nil
	}
	return screen.Moves(selected, 0, "Left", "Right", "Enter")
}
