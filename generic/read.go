package generic

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
)

// maxPromptBytes bounds the search for a prompt at the start of a line, in bytes.
const maxPromptBytes = 256

// cells counts as tmux does, whatever the locale says of ambiguous characters.
var cells = runewidth.Condition{}

// line is a line that is not empty, with its wrapped rows joined.
type line struct {
	text string
	row  int
	// hasCursor means that the cursor is on the line. text then reaches at least up to the cursor,
	// although tmux trims the spaces that end a prompt.
	hasCursor bool
	// rowsBelow counts the rows that were joined to the first.
	rowsBelow int
	// A line that looks like an empty prompt may be the end of a draft that starts further up. above
	// then holds the text of the full rows over it, and rowsAbove counts them.
	above     string
	rowsAbove int
}

// Read applies the patterns to the bottom of a screen.
func (p *Plugin) Read(screen types.Screen) types.Observation {
	lines := p.linesOf(screen)
	if len(lines) == 0 {
		return types.Observation{State: types.StateUnknown, Rule: "blank screen"}
	}
	last := len(lines) - 1
	window := max(len(lines)-p.spec.ReadyLines, 0)
	at, input := p.findPrompt(lines, window, screen.Cursor != nil)
	obs := types.Observation{Draft: input != "", Input: input}
	if found, ok := p.findQuestion(screen, lines, at); ok {
		obs.Request = &types.Request{
			Summary: strings.TrimSpace(found.text), Partial: mayStartAbove(screen, found),
			Approve: p.spec.ApproveKeys, Deny: p.spec.DenyKeys,
		}
		return withRule(obs, types.StateBlocked, "blocked_pattern", found.text)
	}
	if found, ok := p.matchTail(p.busy, lines, window, at); ok {
		if screen.Cursor == nil {
			obs = types.Observation{} // more likely an echo than a draft
		}
		return withRule(obs, types.StateBusy, "busy_pattern", found.text)
	}
	if at < 0 {
		obs = withRule(obs, types.StateUnknown, "no pattern matches", lines[last].text)
		obs.Detail = "ready_pattern `" + p.spec.ReadyPattern + "` does not match the last line: " + quote(lines[last].text)
		if lines[last].hasCursor {
			obs.Readings = p.readings(lines[last], "", false)
		}
		return obs
	}
	obs = withRule(obs, types.StateReady, "ready_pattern", lines[at].text)
	obs.Idle = true
	obs.Row = lines[at].row
	obs.Detail = ""
	obs.Readings = p.readings(lines[at], input, true)
	outcome, rule := p.judge(p.lastTurn(lines[:at]))
	if outcome.Ending != types.EndAnswered {
		obs.State = types.StateError
		obs.Ending = outcome.Ending
		obs.Rule = rule
		obs.Detail = outcome.Error
		if outcome.Ending == types.EndLimited {
			obs.State = types.StateRateLimited
		}
	}
	return obs
}

// findPrompt returns the index of the lowest prompt from lines[window] on, or -1, and the text after it.
func (p *Plugin) findPrompt(lines []line, window int, isCursorKnown bool) (at int, input string) {
	for i := len(lines) - 1; i >= window; i-- {
		// With ready_lines 1, a trimmed space counts only if the cursor shows that it was there.
		mayBeTrimmed := !isCursorKnown || !lines[i].hasCursor && p.spec.ReadyLines > 1
		input, ok := p.cutPrompt(lines[i].text, mayBeTrimmed)
		// Text after a prompt that the cursor has left is the echo of a message.
		isEcho := input != "" && isCursorKnown && !lines[i].hasCursor
		if ok && !isEcho {
			return i, input
		}
	}
	return -1, ""
}

func withRule(obs types.Observation, state types.State, rule, text string) types.Observation {
	obs.State = state
	obs.Rule = rule
	obs.Detail = strings.TrimSpace(text)
	obs.Evidence = []string{text}
	return obs
}

// quote puts a line in quotes, so that its trailing spaces show. Of a long line it keeps the
// end.
func quote(text string) string {
	if runes := []rune(text); len(runes) > 160 {
		text = "…" + string(runes[len(runes)-160:])
	}
	return `"` + text + `"`
}

// cutPrompt reports whether a line starts with the prompt, and returns what follows it. If
// mayBeTrimmed is set, the spaces at the line's end are not reliable.
func (p *Plugin) cutPrompt(text string, mayBeTrimmed bool) (input string, ok bool) {
	// A pattern may leave out the one space that ends most prompts.
	forms := []string{text, strings.TrimSuffix(text, " ")}
	if mayBeTrimmed {
		text = strings.TrimRight(text, " ")
		forms = []string{text + " ", text}
	}
	for _, form := range forms {
		if match := p.ready.FindStringIndex(form); match != nil {
			return strings.TrimPrefix(form[match[1]:], " "), true
		}
	}
	for end := range text {
		if end > maxPromptBytes {
			break
		}
		if end > 0 && p.ready.MatchString(text[:end]) {
			return text[end:], true
		}
	}
	return "", false
}

func (p *Plugin) isEmptyPrompt(text string) bool {
	input, ok := p.cutPrompt(text, false)
	return ok && input == ""
}

// matchTail tries a pattern on each line from lines[window] on, and on the one above them. On
// that one, $ does not match, so that a reply which ends like a spinner does not keep the agent
// busy. Text that was typed at a prompt is skipped.
func (p *Plugin) matchTail(pattern *regexp.Regexp, lines []line, window, promptAt int) (line, bool) {
	if pattern == nil {
		return line{}, false
	}
	for i := len(lines) - 1; i >= max(window-1, 0); i-- {
		text := lines[i].text
		if input, ok := p.cutPrompt(text, false); ok && input != "" {
			if i == promptAt {
				continue
			}
			break
		}
		if i < window {
			text += "\n" + lines[window].text
		}
		if matchesLine(pattern, text) {
			return lines[i], true
		}
	}
	return line{}, false
}

// matchesLine tries a pattern on a line with and without a last space, which tmux may have trimmed.
func matchesLine(pattern *regexp.Regexp, text string) bool {
	trimmed := strings.TrimRight(text, " ")
	return pattern.MatchString(trimmed) || pattern.MatchString(trimmed+" ")
}

// lastTurn returns what follows the last prompt among lines, or all of them.
func (p *Plugin) lastTurn(lines []line) string {
	var output []string
	for _, l := range slices.Backward(lines) {
		if _, ok := p.cutPrompt(l.text, true); ok {
			break
		}
		output = append(output, l.text)
	}
	slices.Reverse(output)
	return strings.Join(output, "\n")
}

// linesOf returns a screen's lines. A capture does not say which rows wrap, so
// full rows are joined only where that makes a draft: from a prompt, through the
// cursor, to the first row that is not full.
func (p *Plugin) linesOf(screen types.Screen) []line {
	var lines []line
	draft := -1 // where in lines a draft starts whose rows have all been full
	for row, shown := range screen.Lines {
		current := line{text: strings.TrimRight(shown.Text, " "), row: row}
		if screen.Cursor != nil && screen.Cursor.Y == row {
			current.text = cursorRowText(shown, screen.Cursor.X)
			current.hasCursor = true
		}
		if draft >= 0 && (current.hasCursor || lines[draft].hasCursor) && current.text != "" {
			var joined strings.Builder
			for _, l := range lines[draft:] {
				joined.WriteString(l.text)
			}
			start := lines[draft].row
			if p.isEmptyPrompt(current.text) {
				current.above = joined.String()
				current.rowsAbove = row - start
			} else {
				current = line{text: joined.String() + current.text, row: start, rowsBelow: row - start, hasCursor: true}
				lines = lines[:draft]
			}
		}
		if !isFull(screen, row) {
			draft = -1
		} else if draft < 0 && p.mayStartDraft(current) {
			draft = len(lines)
		}
		if strings.TrimSpace(current.text) != "" {
			lines = append(lines, current)
		}
	}
	return lines
}

// mayStartDraft reports whether a full row may be the first of a draft that wraps.
func (p *Plugin) mayStartDraft(l line) bool {
	input, ok := p.cutPrompt(l.text, false)
	return ok && (!l.hasCursor || strings.TrimSpace(input) != "")
}

// cursorRowText returns the cursor's row without a dim suggestion after the cursor, and
// with the spaces before the cursor put back.
func cursorRowText(shown types.Line, cursor int) string {
	var text string
	for _, span := range shown.Spans {
		if span.Dim && cells.StringWidth(text) >= cursor {
			break
		}
		text += span.Text
	}
	text = strings.TrimRight(text, " ")
	return text + strings.Repeat(" ", max(cursor-cells.StringWidth(text), 0))
}
