package dash

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"crux/internal/api"
	"crux/pkg/types"
)

// livePane is one agent's screen, as it changes.
type livePane struct {
	agent  string
	screen api.Screen
	err    error
}

func (p *livePane) follow(m *model, agent api.Agent) {
	if p.agent != agent.Name {
		*p = livePane{agent: agent.Name}
	}
	// A request that failed is made again when any of these changes.
	key := [...]any{p, agent.Name, agent.Pane, agent.State, m.outages}
	m.follow("screen", key, func(ctx context.Context, apply func(func())) {
		request := api.ScreenRequest{Name: agent.Name}
		for {
			screen, err := api.WatchScreen.Do(ctx, m.client, request)
			if isOutage(err) {
				return
			}
			apply(func() {
				p.screen = screen
				p.err = err
			})
			if err != nil {
				return
			}
			request.After = screen.Version
		}
	})
}

// draw returns the end of the screen, where the agent's prompt and questions are.
func (p *livePane) draw(width, height int) (lines []string) {
	if p.err != nil {
		return paragraph(dim, p.err.Error(), width)
	}
	for _, spans := range p.screen.Lines[max(len(p.screen.Lines)-max(height, 0), 0):] {
		var row strings.Builder
		for _, span := range spans {
			row.WriteString(paint(spanStyle(span), sanitize(strings.ReplaceAll(span.Text, "\n", " "))))
		}
		lines = append(lines, foldRow(row.String(), max(width, 1))...)
	}
	return tail(lines, height)
}

// foldRow wraps a row of a pane that is wider than the dashboard. A continuation with no letter or digit is only
// the rest of a border, and is dropped.
func foldRow(row string, width int) []string {
	lines := []string{ansi.Truncate(row, width, "")}
	for length := ansi.StringWidth(row); length > width; length -= width {
		row = ansi.TruncateLeft(row, width, "")
		part := ansi.Truncate(row, width, "")
		if strings.ContainsFunc(ansi.Strip(part), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			lines = append(lines, part)
		}
	}
	return lines
}

func spanStyle(span api.Span) string {
	codes := when(span.Bold, ";"+bold) + when(span.Dim, ";"+dim) + when(span.Reverse, ";"+reverse) +
		// colourCode returns a colour's SGR code. It is built from parsed numbers, so no text gets into an escape
		// sequence.
		colourCode(30, span.Foreground) + colourCode(40, span.Background)
	return strings.TrimPrefix(codes, ";")
}

// colourCode is built from numbers alone, so that no text gets into a sequence.
func colourCode(base uint64, colour types.Color) string {
	if digits, ok := strings.CutPrefix(string(colour), "#"); ok {
		if rgb, err := strconv.ParseUint(digits, 16, 24); err == nil {
			return fmt.Sprintf(";%d;2;%d;%d;%d", base+8, rgb>>16, rgb>>8&0xff, rgb&0xff)
		}
	}
	index, err := strconv.ParseUint(string(colour), 10, 8)
	switch {
	case err != nil:
		return ""
	case index < 8:
		return fmt.Sprintf(";%d", base+index)
	default:
		return fmt.Sprintf(";%d;5;%d", base+8, index)
	}
}
