package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	belowDialog = screen.NewPattern(`^\s*(?:Press Ctrl\+[CDO] |$)`)
	// A tool that runs or has run is framed like a dialog.
	toolStatus = screen.NewPattern(`^[✓⊶⊷xo-] +\S`)
	askHeader  = screen.NewPattern(`^(?:\? (?:Shell|Edit|WriteFile)|Action Required|Answer Questions|Ready to start)`)
	// questionHeader and questionHint are the first and the last words of a model's question.
	questionHeader = screen.NewPattern(`^Answer Questions ?`)
	questionHint   = screen.NewPattern(`Esc to cancel$`)
	// trimmings are the words round what a permission dialog asks for.
	trimmings = screen.NewPattern(`^(?:Action Required )?(?:\? )?| ?\(press Ctrl\+O[^)]*\)| Apply this change\?$`)
	isCommand = screen.NewPattern(`^Shell|Allow execution of \[`)
	// An edit's header has a sample of the change after the file's name.
	editSample = screen.NewPattern(`^(\? Edit [^:]*):.*`)

	onceChoice   = screen.NewPattern(`^Allow once$`)
	stopChoice   = screen.NewPattern(`^Stop(?:$| - )`)
	trustChoice  = screen.NewPattern(`^Trust folder`)
	signInChoice = screen.NewPattern(`^Sign in with`)
	noModel      = screen.NewPattern(`not found or is invalid|not available|have access to`)
	limitAside   = screen.NewPattern(` /(?:stats|model|auth) .*`)
)

// dialog is a frame that ends the screen.
type dialog struct {
	// rows are the lines within the frame, trimmed, and text those before the choices.
	rows, text []types.Line
	menu       screen.Menu
	// whole is false if the top has scrolled away.
	whole bool
}

func findDialog(lines []types.Line) (dialog, bool) {
	frame, found := screen.LastFrame(lines)
	if !found || screen.LastIndex(lines, func(line types.Line) bool { return !belowDialog.MatchLine(line) && !screen.IsRule(line) }) != frame.End() {
		return dialog{}, false
	}
	d := dialog{rows: trimmed(frame.Inside), whole: frame.Whole}
	d.text = d.rows
	d.menu, found = screen.LastMenu(frame.Inside)
	if found {
		d.text = trimmed(frame.Inside[:d.menu.Row()])
	}
	return d, len(d.rows) > 0 && (!d.whole || !toolStatus.MatchLine(d.rows[0]))
}

// trimmed returns the text of the lines that are not blank, without the spaces round it.
func trimmed(lines []types.Line) []types.Line {
	var rows []types.Line
	for _, text := range screen.Texts(lines...) {
		rows = append(rows, types.Line{Text: strings.TrimSpace(text)})
	}
	return rows
}

// asks reports a dialog that a tool has opened.
func (d dialog) asks() bool { return d.whole && askHeader.MatchLine(d.rows[0]) }

// key returns the key of the first choice that matches, or nil.
func (d dialog) key(label screen.Pattern) []string {
	if i := d.menu.Index(label); i >= 0 {
		return []string{d.menu.Choices[i].Number}
	}
	return nil
}

func (d dialog) read() types.Observation {
	text := screen.Flow(d.text)
	seen := observe(types.StateBlocked, "dialog", d.rows[0].Text+"; answer it in the pane", screen.Texts(d.rows...)...)
	deny := []string{"Escape"}
	switch {
	case d.whole && questionHeader.Match(text), !d.whole && questionHint.Match(screen.Flow(d.rows)):
		seen.Rule, seen.Detail = "question", questionHeader().ReplaceAllString(text, "")
		if d.menu.Choices == nil && len(d.rows) > 1 {
			seen.Detail = d.rows[1].Text // the rest is what a person types
		}
		// Arrows stand round the tabs of several questions, of which one shows at a time.
		partial := !d.whole || strings.HasPrefix(seen.Detail, "←") || slices.ContainsFunc(d.text, screen.Elided)
		seen.Request = &types.Request{Summary: seen.Detail, Partial: partial, Deny: deny}
	case d.key(onceChoice) != nil || d.asks():
		summary, elided := d.summary()
		seen.Rule = "permission"
		seen.Detail = summary
		seen.Request = &types.Request{Summary: summary, Partial: elided || !d.whole, Approve: d.key(onceChoice), Deny: deny}
	case d.key(stopChoice) != nil && !noModel.Match(text):
		seen.State, seen.Rule, seen.Detail = types.StateRateLimited, "limit-dialog", limitAside().ReplaceAllString(text, "")
		seen.WaitKeys = d.key(stopChoice)
	case d.key(trustChoice) != nil:
		seen.Rule = "trust"
		seen.Detail = "Gemini CLI asks whether to trust this folder; 1 accepts"
	case screen.HasPrefix(text, "Do you trust the following folders"):
		seen.Rule = "trust"
		seen.Detail = "Gemini CLI asks whether to trust further folders; 2 accepts for good"
	case d.key(signInChoice) != nil:
		seen.Rule = "sign-in"
		seen.Detail = "Gemini CLI asks how to sign in; the number of a choice picks it"
	}
	return seen
}

// summary says what a permission dialog asks for, and whether some of that is left out.
// A frame of its own holds the command, or a file's content.
func (d dialog) summary() (summary string, elided bool) {
	var outer, inner []types.Line
	width := 0
	for _, row := range d.text {
		switch {
		case screen.Barred(row):
			width = screen.Cells(row.Text) - len("|  |") - 2 // the text stops short of the padding
			inner = append(inner, screen.Unframe(row))
		case !screen.IsBorder(row):
			outer = append(outer, row)
		}
	}
	summary = trimmings().ReplaceAllString(screen.Flow(outer), "")
	if !isCommand.Match(summary) {
		return summary, slices.ContainsFunc(outer, func(row types.Line) bool {
			return screen.Elided(types.Line{Text: editSample().ReplaceAllString(row.Text, "$1")})
		})
	}
	rows := make([]string, len(inner))
	for i, line := range inner {
		rows[i] = strings.TrimSpace(line.Text)
	}
	return "Shell: " + screen.OneLine(rows, width), len(inner) == 0 || slices.ContainsFunc(inner, screen.Elided)
}
