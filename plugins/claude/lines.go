package claude

import (
	"strings"

	"crux/plugins/internal/kit"

	"crux/pkg/types"
)

// indented reports whether a line leaves the gutter free. Claude Code draws its
// own marks there and indents all else, so no reply or draft can forge one.
func indented(line types.Line) bool { return kit.Blank(line) || strings.HasPrefix(line.Text, "  ") }

// isRule reports whether a line is the edge of the input box or of a dialog.
// A session's name can take up all of it but the end.
func isRule(line types.Line) bool {
	text := strings.TrimRight(line.Text, " ")
	return strings.HasPrefix(text, "─") || strings.HasPrefix(text, "▔") ||
		(!indented(line) && strings.HasPrefix(text, " ") && strings.HasSuffix(text, " ─"))
}
