package dash

import (
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"crux/pkg/types"
)

// The styles, as SGR codes. All are legible on a light and on a dark background, which the palette's yellow is
// not.
const (
	bold      = "1"
	dim       = "2"
	reverse   = "7"
	red       = "31"
	green     = "32"
	amber     = "38;5;172"
	accent    = "38;5;32"
	alarm     = bold + ";" + red
	highlight = accent + ";" + reverse + ";" + bold
)

// sanitize makes untrusted text safe to draw. A character that would reorder a line becomes U+FFFD, so that a
// person sees that something is there.
func sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(types.StripControls(text), "\t", "    "))
}

// oneLine sanitizes text, and joins its lines for a table cell.
func oneLine(text string) string {
	return strings.Join(strings.Fields(sanitize(text[:min(len(text), 2000)])), " ")
}

// paragraph sanitizes text, wraps it between words, and styles it.
func paragraph(style, text string, width int) []string {
	// Wrap can leave a line too long, whose end would then be cut off.
	return hardWrap(style, ansi.Wrap(sanitize(text), max(width, 2), ""), width)
}

// hardWrap is like paragraph, but keeps every space and breaks a line wherever it is full.
func hardWrap(style, text string, width int) []string {
	lines := strings.Split(ansi.Hardwrap(sanitize(text), max(width, 2), true), "\n")
	for i, line := range lines {
		lines[i] = paint(style, line)
	}
	return lines
}

func paint(style, text string) string {
	if style == "" || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

// fit cuts or pads a line to a width.
func fit(line string, width int) string {
	if width <= 0 {
		return ""
	}
	line = ansi.Truncate(line, width, "…")
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}

// justify puts two texts at the ends of a line. If they do not fit, the left one is cut.
func justify(left, right string, width int) string {
	return fit(fit(left, width-ansi.StringWidth(right))+right, width)
}

// fill cuts or pads lines to a height.
func fill(lines []string, height int) []string {
	filled := make([]string, max(height, 0))
	copy(filled, lines)
	return filled
}

func tail(lines []string, height int) []string {
	return lines[max(len(lines)-max(height, 0), 0):]
}

// rule draws a horizontal line, with a title at its left and a remark at its right.
func rule(style, title, remark string, width int) string {
	if title != "" {
		title = " " + ansi.Truncate(title, max(width-4, 0), "…") + " "
	}
	if remark != "" {
		remark = " " + remark + " "
	}
	gap := width - 2 - ansi.StringWidth(title)
	if ansi.StringWidth(remark) > gap {
		remark = ""
	}
	dashes := strings.Repeat("─", max(gap-ansi.StringWidth(remark), 0))
	return paint(style, "─") + title + paint(style, dashes) + remark + paint(style, "─")
}

// The columns and rows that a box takes from its content.
const boxColumns, boxRows = 4, 2

func box(style, title, remark string, lines []string, width, height int) []string {
	side := paint(style, "│")
	framed := []string{paint(style, "╭") + rule(style, title, "", width-2) + paint(style, "╮")}
	for _, line := range fill(lines, height-boxRows) {
		framed = append(framed, side+" "+fit(line, width-boxColumns)+" "+side)
	}
	return fill(append(framed, paint(style, "╰")+rule(style, "", remark, width-2)+paint(style, "╯")), height)
}

// shortTime returns the time of day if at is today, and else the date.
func shortTime(at time.Time) string {
	at = at.Local()
	if at.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return at.Format("15:04")
	}
	return at.Format("Jan 2")
}

// stateStyle returns a state's colour, and a sign for terminals without colour.
func stateStyle(state types.State) (style, sign string) {
	switch state {
	case types.StateReady:
		return green, "○"
	case types.StateBusy:
		return amber, "●"
	case types.StateStarting, types.StateRateLimited:
		return amber, "◌"
	case types.StateBlocked, types.StateUnknown:
		return alarm, "?"
	}
	return alarm, "✗"
}

func statusStyle(status types.Status) (style, sign string) {
	switch {
	case status == types.StatusDone:
		return green, "✓"
	case status.IsOpen():
		return amber, "●"
	case status == types.StatusCancelled:
		return dim, "-"
	}
	return alarm, "✗"
}

// when returns text if the condition holds, and else "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
