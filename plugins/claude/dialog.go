package claude

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	selection = screen.NewPattern(`^ +❯ +\S|^❯ +\d+\. `)
	keyHint   = screen.NewPattern(`\b(?:esc|escape|enter|ctrl\+\w) (?:again )?to \w|^Showing detailed`)
	// inputSign matches the input's glyph inside a border of any kind, and its footer.
	inputSign   = screen.NewPattern(`^[^\pL\pN]{0,2}[❯!]\x{a0}|^  (?:⏸|⏵⏵) [\w ]+ on\b`)
	confirmHint = screen.NewPattern(`\bto confirm\b`)
	// toolDialogHint names keys that only a tool's dialog has.
	toolDialogHint = screen.NewPattern(`\bto (?:amend|select)\b`)

	limitHeading = screen.NewPattern(`^What do you want to do\?$`)
	stopChoice   = screen.NewPattern(`^Stop(?:$| and wait\b)`)
)

// startupDialogs lists the dialogs that come before the first prompt. Those that ask
// yes or no start on No.
var startupDialogs = []struct{ words, rule, detail string }{
	{"Yes, I trust this folder", "trust-dialog", "Claude Code asks whether you trust this folder; Down, then Enter accepts"},
	{"Do you want to use this API key?", "api-key-dialog", "Claude Code asks whether to use the API key in its environment; Up, then Enter accepts"},
	{"Yes, I accept", "bypass-dialog", "Claude Code warns that it will never ask for permission; Down, then Enter accepts"},
	{"Choose the text style", "theme-dialog", "Claude Code asks for a colour theme; Enter accepts"},
	{"Select login method", "login-dialog", "Claude Code asks you to sign in; pick a method with Up or Down, then Enter"},
}

// dialog is what has taken the input's place.
type dialog struct {
	conversation, panel []types.Line
	// edge is the rule over the panel, and "" if that is off the screen.
	edge string
	// menu has no choices if the panel has no numbered list.
	menu screen.Menu
	// hints is the panel's last paragraph, which names its keys.
	hints string
}

func findDialog(lines []types.Line) dialog {
	// A named session keeps a rule with its name under the dialog.
	lines = lines[:screen.LastIndex(lines, func(line types.Line) bool { return !screen.IsBlank(line) && !screen.IsSolidLine(line) })+1]
	edge := screen.LastIndex(lines, screen.IsSolidLine)
	// A question's last choice can have a rule of its own.
	if menu, found := screen.LastMenu(lines); found && edge >= 0 && menu.Choices[len(menu.Choices)-1].Row == edge+1 {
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

// isBuiltInPanel reports the edge that only Claude Code's own panels have. Some, such as help, name no keys.
func (d dialog) isBuiltInPanel() bool { return strings.HasPrefix(d.edge, "▔") }

// readDialog reads a screen that has no input box.
func readDialog(lines []types.Line) types.Observation {
	d := findDialog(lines)
	if len(d.panel) == 0 {
		return types.Observation{State: types.StateUnknown, Rule: "blank"}
	}
	evidence := screen.Texts(d.panel...)
	asks := d.isBuiltInPanel() || keyHint.Match(d.hints) || slices.ContainsFunc(d.panel, selection.MatchLine)
	// An input whose edges were not found has a footer that names keys too.
	if !asks || slices.ContainsFunc(d.panel, inputSign.MatchLine) {
		return types.Observation{State: types.StateUnknown, Rule: "no-input-box", Evidence: evidence[max(len(evidence)-3, 0):]}
	}
	if request := d.request(); request != nil {
		obs := blocked("request", d.question(), evidence...)
		obs.Request = request
		return obs
	}
	if keys := d.waitKeys(); keys != nil {
		obs := types.Observation{State: types.StateRateLimited, Rule: "limit-menu", Detail: "usage limit reached", Evidence: evidence, WaitKeys: keys}
		width := screen.Cells(d.edge)
		if ending, last := lastTurn(d.conversation, width); ending == types.EndLimited {
			obs.Detail = last.text(width)
		}
		return obs
	}
	// A tool's dialog can quote these words.
	words := screen.Join(d.panel)
	for _, first := range startupDialogs {
		if screen.Contains(words, first.words) && !toolDialogHint.Match(d.hints) {
			return blocked(first.rule, first.detail, evidence...)
		}
	}
	return blocked("dialog", d.question(), evidence...)
}

// body is the panel down to its menu, and nothing if it has none.
func (d dialog) body() []types.Line {
	if d.menu.Choices == nil {
		return nil
	}
	return d.panel[:d.menu.Row()]
}

func isSeparator(line types.Line) bool {
	return screen.IsBlank(line) || screen.IsSolidLine(line) || screen.IsDashedLine(line)
}

// question returns what stands over the choices if it asks something, else the
// dialog's heading.
func (d dialog) question() string {
	for above := d.body(); len(above) > 0; {
		start := screen.LastIndex(above, isSeparator) + 1
		asks := start + max(screen.LastIndex(above[start:], doYouWant.MatchLine), 0)
		if text := joinWithoutBar(above[asks:]); strings.HasSuffix(text, "?") {
			return text
		}
		above = above[:max(start-1, 0)]
	}
	heading := max(slices.IndexFunc(d.panel, func(line types.Line) bool { return !isSeparator(line) }), 0)
	return screen.Join(d.panel[heading : heading+1])
}

// joinWithoutBar joins lines without the bar that runs down a text of several rows.
func joinWithoutBar(lines []types.Line) string {
	rows := make([]types.Line, len(lines))
	for i, line := range lines {
		rows[i].Text, _ = screen.CutBar(line.Text)
	}
	return screen.Join(rows)
}

// waitKeys returns the keys that pick the free choice of the usage-limit menu, or nil.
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
