package claude

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	confirmHint  = screen.NewPattern(`\bto confirm\b`)
	limitHeading = screen.NewPattern(`^What do you want to do\?$`)
	stopChoice   = screen.NewPattern(`^Stop(?:$| and wait\b)`)
)

// dialog is a screen without an input box, split at the solid line over its last panel.
type dialog struct {
	conversation, panel []types.Line
	// edge is the solid line over the panel, or "" if that is off the screen.
	edge string
	// menu has no choices if the panel has no numbered list.
	menu screen.Menu
	// hints is the panel's last paragraph, which names its keys.
	hints string
}

func findDialog(lines []types.Line) dialog {
	// A named session has a solid line with its name under the dialog.
	isContent := func(line types.Line) bool { return !screen.IsBlank(line) && !screen.IsSolidLine(line) }
	lines = lines[:screen.LastIndex(lines, isContent)+1]
	edge := screen.LastIndex(lines, screen.IsSolidLine)
	// A question's last choice can have a solid line of its own above it.
	menu, hasMenu := screen.LastMenu(lines)
	if hasMenu && edge >= 0 && menu.Choices[len(menu.Choices)-1].Row == edge+1 {
		edge = screen.LastIndex(lines[:edge], screen.IsSolidLine)
	}
	d := dialog{panel: lines[edge+1:]}
	if edge >= 0 {
		d.conversation = lines[:edge]
		d.edge = lines[edge].Text
	}
	d.menu, _ = screen.LastMenu(d.panel)
	_, hints := screen.LastParagraph(d.panel)
	d.hints = screen.Join(hints)
	return d
}

// isBuiltInPanel reports whether the edge is the kind that only Claude Code's own panels have.
// Some of those, such as help, show no key hints.
func (d dialog) isBuiltInPanel() bool { return strings.HasPrefix(d.edge, "▔") }

// body returns the panel's lines above its menu, or nil if it has no menu.
func (d dialog) body() []types.Line {
	if d.menu.Choices == nil {
		return nil
	}
	return d.panel[:d.menu.Row()]
}

func isSeparator(line types.Line) bool {
	return screen.IsBlank(line) || screen.IsSolidLine(line) || screen.IsDashedLine(line)
}

// question returns the last paragraph above the choices that ends in a question mark, or else
// the dialog's heading.
func (d dialog) question() string {
	for above := d.body(); len(above) > 0; {
		start := screen.LastIndex(above, isSeparator) + 1
		asks := start + max(screen.LastIndex(above[start:], doYouWant.MatchLine), 0)
		text := joinWithoutBar(above[asks:])
		if strings.HasSuffix(text, "?") {
			return text
		}
		above = above[:max(start-1, 0)]
	}
	heading := max(slices.IndexFunc(d.panel, func(line types.Line) bool { return !isSeparator(line) }), 0)
	return screen.Join(d.panel[heading : heading+1])
}

// joinWithoutBar joins lines without the bar that Claude Code draws to the left of a text of
// several rows.
func joinWithoutBar(lines []types.Line) string {
	rows := make([]types.Line, len(lines))
	for i, line := range lines {
		rows[i].Text, _ = screen.CutBar(line.Text)
	}
	return screen.Join(rows)
}

// waitKeys returns the keys that pick the usage-limit menu's "stop and wait" choice, which costs
// nothing. It returns nil for any other dialog.
func (d dialog) waitKeys() []string {
	stop := d.menu.Index(stopChoice)
	if stop < 0 || !d.isBuiltInPanel() && !confirmHint.Match(d.hints) {
		return nil
	}
	choice := d.menu.Choices[stop]
	_, label, _ := strings.Cut(screen.Join(d.panel[choice.Row:choice.End]), ". ")
	namesLimit := d.isBuiltInPanel() && screen.Contains(label, "limit")
	if !stopChoice.Match(label) || !namesLimit && !limitHeading.Match(d.question()) {
		return nil
	}
	return d.menu.KeysTo(stop)
}
