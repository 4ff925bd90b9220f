package dash

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"crux/internal/ui/lineedit"
)

// input is a text field in a dialog.
type input struct{ lineedit.Editor }

func (in *input) handleKey(key tea.KeyPressMsg) {
	if !in.HandleKey(key.String()) {
		in.Insert(key.Text)
	}
}

// draw returns the rows around the cursor: at least one, and at most height.
func (in *input) draw(width, height int) []string {
	before, after := in.Around(4000) // more than fits, and so few that a long paste does not slow each key
	before = sanitize(before)
	after = sanitize(after)
	if after == "" || after[0] == '\n' {
		after = " " + after
	}
	under, _ := ansi.FirstGraphemeCluster(after, ansi.GraphemeWidth)
	rows := func(text string) []string { return strings.Split(ansi.Hardwrap(text, max(width, 2), true), "\n") }
	// The cursor's own style would start on the row before, where it wraps.
	lines := rows(before + after)
	upTo := rows(before + under)
	row := len(upTo) - 1
	lines[row] = strings.TrimSuffix(upTo[row], under) + paint(reverse, under) + strings.TrimPrefix(lines[row], upTo[row])
	top := max(row-max(height, 1)+1, 0)
	return lines[top:min(top+max(height, 1), len(lines))]
}
