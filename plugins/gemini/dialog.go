package gemini

import (
	"slices"
	"strings"
	"unicode/utf8"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	frameRow    = screen.NewPattern(`^ ?│`)
	frameTop    = screen.NewPattern(`^ ?╭`)
	frameBottom = screen.NewPattern(`^ ?╰─+╯`)
	belowDialog = screen.NewPattern(`^\s*Press Ctrl\+[CDO] `)
	choiceRow   = screen.NewPattern(`^\s*(?:● )?\s*(\d+)\. +(.+)`)
	// A tool that runs or has run is framed like a dialog.
	toolStatus = screen.NewPattern(`^[✓⊶⊷xo-] +\S`)
	askHeader  = screen.NewPattern(`^(?:\? (?:Shell|Edit|WriteFile)|Action Required|Answer Questions|Ready to start)`)
	hiddenRows = screen.NewPattern(`^\.\.\. .*hidden`)
	noModel    = screen.NewPattern(`not found or is invalid|not available|have access to`)
	limitAside = screen.NewPattern(` /(?:stats|model|auth) .*`)
)

// dialog is a frame that ends the screen.
type dialog struct {
	// rows are the lines within the frame, and text those before the choices.
	rows, text []string
	choices    []choice
	// whole is false if the top has scrolled away.
	whole bool
}

type choice struct{ key, label string }

func findDialog(lines []types.Line) (dialog, bool) {
	bottom := screen.LastIndex(lines, func(line types.Line) bool { return !screen.Blank(line) && !belowDialog.Match(line.Text) })
	if bottom < 0 || !frameBottom.Match(lines[bottom].Text) {
		return dialog{}, false
	}
	top := screen.LastIndex(lines[:bottom], func(line types.Line) bool { return !frameRow.Match(line.Text) })
	d := dialog{whole: top >= 0 && frameTop.Match(lines[top].Text)}
	for _, line := range lines[top+1 : bottom] {
		if row := strings.TrimSpace(unframe(line.Text)); row != "" {
			d.rows = append(d.rows, row)
		}
	}
	d.text = d.rows
	// The last list is Gemini CLI's own: the text above it can hold another.
	for i, row := range d.rows {
		if groups := choiceRow().FindStringSubmatch(row); groups != nil {
			if groups[1] == "1" || d.choices == nil {
				d.text, d.choices = d.rows[:i], nil
			}
			d.choices = append(d.choices, choice{groups[1], groups[2]})
		}
	}
	return d, len(d.rows) > 0 && (!d.whole || !toolStatus.Match(d.rows[0]))
}

func unframe(row string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(row), "│"), "│")
}

// asks reports a dialog that a tool has opened.
func (d dialog) asks() bool { return d.whole && askHeader.Match(d.rows[0]) }

func (d dialog) read() types.Observation {
	text, all := flow(d.text), flow(d.rows)
	seen := observe(types.StateBlocked, "dialog", d.rows[0]+"; answer it in the pane", d.rows...)
	var first, last choice
	if len(d.choices) > 0 {
		first, last = d.choices[0], d.choices[len(d.choices)-1]
	}
	switch {
	case d.whole && strings.HasPrefix(text, "Answer Questions"), !d.whole && strings.HasSuffix(all, "Esc to cancel"):
		seen.Rule, seen.Detail = "question", strings.TrimPrefix(text, "Answer Questions ")
		if d.choices == nil && len(d.rows) > 1 {
			seen.Detail = d.rows[1] // the rest is what a person types
		}
		seen.Request = &types.Request{Summary: seen.Detail, Deny: []string{"Escape"}}
	case first.label == "Allow once" || d.asks():
		summary, complete := d.summary()
		seen.Rule, seen.Detail = "permission", summary
		seen.Request = &types.Request{Summary: summary, Deny: []string{"Escape"}}
		if complete && first.label == "Allow once" {
			seen.Request.Approve = []string{first.key}
		}
	case (last.label == "Stop" || strings.HasPrefix(last.label, "Stop - ")) && !noModel.Match(text):
		seen.State, seen.Rule, seen.Detail = types.StateRateLimited, "limit-dialog", limitAside().ReplaceAllString(text, "")
		seen.WaitKeys = []string{last.key}
	case strings.HasPrefix(first.label, "Trust folder"):
		seen.Rule, seen.Detail = "trust", "Gemini CLI asks whether to trust this folder; 1 accepts"
	case strings.HasPrefix(text, "Do you trust the following folders"):
		seen.Rule, seen.Detail = "trust", "Gemini CLI asks whether to trust further folders, such as the one with its instructions; 2 accepts for good"
	case strings.HasPrefix(first.label, "Sign in with"):
		seen.Rule, seen.Detail = "sign-in", "Gemini CLI asks how to sign in; the number of a choice picks it"
	}
	return seen
}

// summary says what a permission dialog asks for, and whether all of it shows.
func (d dialog) summary() (summary string, complete bool) {
	var outer, inner []string
	width := 0
	for _, row := range d.text {
		switch {
		case strings.HasPrefix(row, "│"):
			width = utf8.RuneCountInString(row) - len("|  |") - 2 // the text stops short of the padding
			inner = append(inner, strings.TrimSpace(unframe(row)))
		case !strings.HasPrefix(row, "╭") && !strings.HasPrefix(row, "╰") && !strings.HasPrefix(row, "(press Ctrl+O"):
			outer = append(outer, row)
		}
	}
	summary = strings.TrimPrefix(strings.TrimPrefix(flow(outer), "Action Required "), "? ")
	if !strings.HasPrefix(summary, "Shell") && !strings.Contains(summary, "Allow execution of [") {
		return strings.TrimSuffix(summary, " Apply this change?"), d.whole
	}
	return "Shell: " + command(inner, width), d.whole && !slices.ContainsFunc(inner, hiddenRows.Match)
}

// command joins wrapped rows, and marks where the command itself starts a new line.
func command(rows []string, width int) string {
	var lines []string
	start := 0
	for i, row := range rows {
		if i+1 < len(rows) {
			next, _, _ := strings.Cut(rows[i+1], " ")
			if utf8.RuneCountInString(row+" "+next) > width {
				continue
			}
		}
		lines, start = append(lines, screen.Unwrap(rows[start:i+1], width)), i+1
	}
	return strings.Join(lines, " ⏎ ")
}

func flow(rows []string) string { return strings.Join(strings.Fields(strings.Join(rows, " ")), " ") }
