package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	belowDialog = screen.NewPattern(`^\s*(?:Press Ctrl\+[CDO] |$)`)
	// toolStatus matches the first row of a tool call, which is framed like a dialog.
	toolStatus = screen.NewPattern(`^[✓⊶⊷xo-] +\S`)
	askHeader  = screen.NewPattern(`^(?:\? (?:Shell|Edit|WriteFile)|Action Required|Answer Questions|Ready to start)`)
	// summaryNoise matches the fixed words around what a permission dialog asks for.
	summaryNoise   = screen.NewPattern(`^(?:Action Required )?(?:\? )?| ?\(press Ctrl\+O[^)]*\)| Apply this change\?$`)
	commandSummary = screen.NewPattern(`^Shell|Allow execution of \[`)
	// An edit's header has a sample of the change after the file's name.
	editSample = screen.NewPattern(`^(\? Edit [^:]*):.*`)
)

// dialog is a frame that ends the screen.
type dialog struct {
	// rows are the trimmed lines inside the frame, and text is those above the menu.
	rows, text []types.Line
	menu       screen.Menu
	// hasTop is false if the top has scrolled away.
	hasTop bool
}

func findDialog(lines []types.Line) (dialog, bool) {
	frame, found := screen.LastFrame(lines)
	isContent := func(line types.Line) bool { return !belowDialog.MatchLine(line) && !screen.IsSolidLine(line) }
	if !found || screen.LastIndex(lines, isContent) != frame.End() {
		return dialog{}, false
	}
	d := dialog{rows: trimLines(frame.Inside), hasTop: frame.HasTop}
	d.text = d.rows
	d.menu, found = screen.LastMenu(frame.Inside)
	if found {
		d.text = trimLines(frame.Inside[:d.menu.Row()])
	}
	return d, len(d.rows) > 0 && (!d.hasTop || !toolStatus.MatchLine(d.rows[0]))
}

// trimLines returns the text of the lines that are not blank, without the spaces round it.
func trimLines(lines []types.Line) []types.Line {
	var rows []types.Line
	for _, text := range screen.Texts(lines...) {
		rows = append(rows, types.Line{Text: strings.TrimSpace(text)})
	}
	return rows
}

// isRequest reports whether a tool opened the dialog.
func (d dialog) isRequest() bool { return d.hasTop && askHeader.MatchLine(d.rows[0]) }

// key returns the key of the first choice that matches, or nil.
func (d dialog) key(label screen.Pattern) []string {
	if i := d.menu.Index(label); i >= 0 {
		return []string{d.menu.Choices[i].Number}
	}
	return nil
}

// question reads a dialog in which the model asks a question.
func (d dialog) question() types.Request {
	summary := questionHeader().ReplaceAllString(screen.Join(d.text), "")
	if d.menu.Choices == nil && len(d.rows) > 1 {
		summary = d.rows[1].Text // the rest is what a person types
	}
	// Several questions have tabs between arrows, and only one question shows at a time.
	isPartial := !d.hasTop || strings.HasPrefix(summary, "←") || slices.ContainsFunc(d.text, screen.IsElided)
	return types.Request{Summary: summary, Partial: isPartial, Deny: []string{"Escape"}}
}

// permission reads a dialog that asks for a permission.
func (d dialog) permission() types.Request {
	summary, isElided := d.summary()
	return types.Request{Summary: summary, Partial: isElided || !d.hasTop, Approve: d.key(onceChoice), Deny: []string{"Escape"}}
}

// summary returns what a permission dialog asks for, and whether some of that is left out. The
// command, or a file's content, is in an inner frame.
func (d dialog) summary() (summary string, elided bool) {
	var outer, inner []types.Line
	width := 0
	for _, row := range d.text {
		switch {
		case screen.StartsWithBar(row):
			width = screen.Cells(row.Text) - len("|  |") - 2 // the text stops short of the padding
			inner = append(inner, screen.Unframe(row))
		case !screen.IsBorder(row):
			outer = append(outer, row)
		}
	}
	summary = summaryNoise().ReplaceAllString(screen.Join(outer), "")
	if !commandSummary.Match(summary) {
		return summary, slices.ContainsFunc(outer, func(row types.Line) bool {
			return screen.IsElided(types.Line{Text: editSample().ReplaceAllString(row.Text, "$1")})
		})
	}
	rows := make([]string, len(inner))
	for i, line := range inner {
		rows[i] = strings.TrimSpace(line.Text)
	}
	return "Shell: " + screen.OneLine(rows, width), len(inner) == 0 || slices.ContainsFunc(inner, screen.IsElided)
}
