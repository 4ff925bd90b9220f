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
	// summaryNoise are the words round what a permission dialog asks for.
	summaryNoise   = screen.NewPattern(`^(?:Action Required )?(?:\? )?| ?\(press Ctrl\+O[^)]*\)| Apply this change\?$`)
	commandSummary = screen.NewPattern(`^Shell|Allow execution of \[`)
	// An edit's header has a sample of the change after the file's name.
	editSample = screen.NewPattern(`^(\? Edit [^:]*):.*`)

	onceChoice   = screen.NewPattern(`^Allow once$`)
	stopChoice   = screen.NewPattern(`^Stop(?:$| - )`)
	trustChoice  = screen.NewPattern(`^Trust folder`)
	signInChoice = screen.NewPattern(`^Sign in with`)
	noModel      = screen.NewPattern(`not found or is invalid|not available|have access to`)
	limitTip     = screen.NewPattern(` /(?:stats|model|auth) .*`)
)

// dialog is a frame that ends the screen.
type dialog struct {
	// rows are the lines within the frame, trimmed, and text those before the choices.
	rows, text []types.Line
	menu       screen.Menu
	// hasTop is false if the top has scrolled away.
	hasTop bool
}

func findDialog(lines []types.Line) (dialog, bool) {
	frame, found := screen.LastFrame(lines)
	if !found || screen.LastIndex(lines, func(line types.Line) bool { return !belowDialog.MatchLine(line) && !screen.IsSolidLine(line) }) != frame.End() {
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

// isRequest reports a dialog that a tool has opened.
func (d dialog) isRequest() bool { return d.hasTop && askHeader.MatchLine(d.rows[0]) }

// key returns the key of the first choice that matches, or nil.
func (d dialog) key(label screen.Pattern) []string {
	if i := d.menu.Index(label); i >= 0 {
		return []string{d.menu.Choices[i].Number}
	}
	return nil
}

func (d dialog) read() types.Observation {
	text := screen.Join(d.text)
	obs := observe(types.StateBlocked, "dialog", d.rows[0].Text+"; answer it in the pane", screen.Texts(d.rows...)...)
	deny := []string{"Escape"}
	switch {
	case d.hasTop && questionHeader.Match(text), !d.hasTop && questionHint.Match(screen.Join(d.rows)):
		obs.Rule, obs.Detail = "question", questionHeader().ReplaceAllString(text, "")
		if d.menu.Choices == nil && len(d.rows) > 1 {
			obs.Detail = d.rows[1].Text // the rest is what a person types
		}
		// Arrows stand round the tabs of several questions, of which one shows at a time.
		partial := !d.hasTop || strings.HasPrefix(obs.Detail, "←") || slices.ContainsFunc(d.text, screen.IsElided)
		obs.Request = &types.Request{Summary: obs.Detail, Partial: partial, Deny: deny}
	case d.key(onceChoice) != nil || d.isRequest():
		summary, elided := d.summary()
		obs.Rule = "permission"
		obs.Detail = summary
		obs.Request = &types.Request{Summary: summary, Partial: elided || !d.hasTop, Approve: d.key(onceChoice), Deny: deny}
	case d.key(stopChoice) != nil && !noModel.Match(text):
		obs.State, obs.Rule, obs.Detail = types.StateRateLimited, "limit-dialog", limitTip().ReplaceAllString(text, "")
		obs.WaitKeys = d.key(stopChoice)
	case d.key(trustChoice) != nil:
		obs.Rule = "trust"
		obs.Detail = "Gemini CLI asks whether to trust this folder; 1 accepts"
	case screen.HasPrefix(text, "Do you trust the following folders"):
		obs.Rule = "trust"
		obs.Detail = "Gemini CLI asks whether to trust further folders; 2 accepts for good"
	case d.key(signInChoice) != nil:
		obs.Rule = "sign-in"
		obs.Detail = "Gemini CLI asks how to sign in; the number of a choice picks it"
	}
	return obs
}

// summary says what a permission dialog asks for, and whether some of that is left out.
// A frame of its own holds the command, or a file's content.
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
