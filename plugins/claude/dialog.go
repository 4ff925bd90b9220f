package claude

import (
	"slices"
	"strings"
	"unicode/utf8"

	"crux/plugins/internal/kit"

	"crux/pkg/types"
)

var (
	choice    = kit.Pattern(`^[ │]*(❯ +)?(?:[↑↓] +)?(\d+)\. +(.*?)[ │]*$`)
	selection = kit.Pattern(`^ +❯ +\S|^❯ +\d+\. `)
	keyHint   = kit.Pattern(`(?i)\b(?:esc|escape|enter|ctrl\+\w) (?:again )?to \w`)
)

// firstRun lists the dialogs that come before the first prompt. Those that ask
// yes or no start on No.
var firstRun = []struct{ words, rule, detail string }{
	{"Yes, I trust this folder", "trust-dialog", "Claude Code asks whether you trust this folder; Down, then Enter accepts"},
	{"Do you want to use this API key?", "api-key-dialog", "Claude Code asks whether to use the API key in its environment; Up, then Enter accepts"},
	{"Yes, I accept", "bypass-dialog", "Claude Code warns that it will never ask for permission; Down, then Enter accepts"},
	{"Choose the text style", "theme-dialog", "Claude Code asks for a colour theme; Enter accepts"},
	{"Select login method", "login-dialog", "Claude Code asks you to sign in; pick a method with Up or Down, then Enter"},
}

// readDialog reads a screen that has no input box.
func readDialog(lines []types.Line) types.Observation {
	// A named session keeps a rule with its name under the dialog.
	lines = lines[:kit.LastIndex(lines, func(line types.Line) bool { return !kit.Blank(line) && !isRule(line) })+1]
	if len(lines) == 0 {
		return types.Observation{State: types.StateUnknown, Rule: "blank"}
	}
	edge := dialogEdge(lines)
	panel := lines[edge+1:]
	hints := kit.Flow(panel[kit.LastIndex(panel, kit.Blank)+1:])
	selected := slices.ContainsFunc(panel, func(line types.Line) bool { return selection().MatchString(line.Text) })
	// Some full panels, such as help, name no keys; only a panel has this edge.
	sheet := edge >= 0 && strings.HasPrefix(lines[edge].Text, "▔")
	if !selected && !sheet && !keyHint().MatchString(hints) && !strings.HasPrefix(hints, "Showing detailed") {
		return types.Observation{State: types.StateUnknown, Rule: "no-input-box", Evidence: kit.Texts(lines[max(len(lines)-3, 0):]...)}
	}
	if keys, ok := waitKeys(panel); ok && strings.Contains(hints, "Enter to confirm") {
		seen := types.Observation{State: types.StateRateLimited, Rule: "limit-menu", Detail: "usage limit reached", Evidence: kit.Texts(panel...), WaitKeys: keys}
		if edge > 0 {
			width := utf8.RuneCountInString(lines[edge].Text)
			if ending, last := lastTurn(lines[:edge], width); ending == types.EndLimited {
				seen.Detail = last.text(width)
			}
		}
		return seen
	}
	var rule string
	if edge >= 0 {
		rule = lines[edge].Text
	}
	if request := readRequest(panel, rule, hints); request != nil {
		seen := blocked("request", question(panel), kit.Texts(panel...)...)
		seen.Request = request
		return seen
	}
	// A tool's dialog can quote these words, but only under a conversation.
	words, inTurn := kit.Flow(panel), strings.Contains(hints, "Tab to amend") || strings.Contains(hints, "Enter to select")
	for _, dialog := range firstRun {
		if !inTurn && strings.Contains(words, dialog.words) {
			return blocked(dialog.rule, dialog.detail, kit.Texts(panel...)...)
		}
	}
	return blocked("dialog", question(panel), kit.Texts(panel...)...)
}

// dialogEdge returns the row of the rule over a dialog, or -1 if it is off the
// screen. A question's last choice has a rule of its own, which does not count.
func dialogEdge(lines []types.Line) int {
	edge := kit.LastIndex(lines, isRule)
	if edge >= 0 && choice().MatchString(lines[edge+1].Text) {
		return kit.LastIndex(lines[:edge], isRule)
	}
	return edge
}

// question returns what stands over the choices if it asks something, else the
// dialog's heading.
func question(panel []types.Line) string {
	divides := func(line types.Line) bool { return strings.Trim(line.Text, " ─╌") == "" }
	first := kit.LastIndex(panel, func(line types.Line) bool {
		groups := choice().FindStringSubmatch(line.Text)
		return groups != nil && groups[2] == "1"
	})
	above := panel[:max(first, 0)]
	for len(above) > 0 {
		start := kit.LastIndex(above, divides) + 1
		if text := kit.Flow(above[start:]); strings.HasSuffix(text, "?") {
			return text[max(strings.LastIndex(text, "Do you want"), 0):]
		}
		above = above[:max(start-1, 0)]
	}
	heading := max(slices.IndexFunc(panel, func(line types.Line) bool { return !divides(line) }), 0)
	return kit.Flow(panel[heading:min(heading+1, len(panel))])
}

// waitKeys returns the keys that pick the free choice of the usage-limit menu.
func waitKeys(panel []types.Line) ([]string, bool) {
	heading := kit.LastIndex(panel, func(line types.Line) bool { return strings.Trim(line.Text, " │") == "What do you want to do?" })
	if heading < 0 {
		return nil, false
	}
	var greyed []bool
	selected, stop := -1, -1
	for i := heading + 1; i < len(panel); i++ {
		groups := choice().FindStringSubmatch(panel[i].Text)
		if groups == nil {
			continue
		}
		label := groups[3]
		if groups[1] != "" {
			selected = len(greyed)
		}
		wrapped := i+1 < len(panel) && !kit.Blank(panel[i+1]) && !choice().MatchString(panel[i+1].Text) && !keyHint().MatchString(panel[i+1].Text)
		if strings.HasPrefix(label, "Stop and wait") || (label == "Stop" && !wrapped) {
			stop = len(greyed)
		}
		style := kit.StyleAt(panel[i], strings.LastIndex(panel[i].Text, label))
		greyed = append(greyed, groups[1] == "" && (style.Dim || style.Foreground != ""))
	}
	// The arrows may skip a greyed choice, and so end on a paid one.
	if selected < 0 || stop < 0 || slices.Contains(greyed[min(selected, stop):max(selected, stop)], true) {
		return nil, false
	}
	keys := append(slices.Repeat([]string{"Down"}, max(stop-selected, 0)), slices.Repeat([]string{"Up"}, max(selected-stop, 0))...)
	return append(keys, "Enter"), true
}
