// Package nesting finds where a JSON or TOML text is nested too deeply. Callers check this first,
// so that a recursive parser cannot run out of stack.
package nesting

import "strings"

// MaxDepth is the number of levels that a text may have.
const MaxDepth = 200

// TooDeepInJSON returns the offset at which a text exceeds MaxDepth, or -1. The text may have
// comments.
func TooDeepInJSON(text string) (offset int) { return jsonSyntax.findDeeperThan(MaxDepth, text) }

// TooDeepInTOML is TooDeepInJSON for TOML, where each part of a dotted key is a level too.
func TooDeepInTOML(text string) (offset int) { return tomlSyntax.findDeeperThan(MaxDepth, text) }

type syntax struct {
	// delimiters are the pairs that open and close strings and comments.
	delimiters [][2]string
	// rootDepth is 1 if the outermost table has no brackets, as in TOML.
	rootDepth int
	// openers holds the characters that add a level.
	openers string
}

var (
	jsonSyntax = syntax{[][2]string{{`"`, `"`}, {"//", "\n"}, {"/*", "*/"}}, 0, "[{"}
	tomlSyntax = syntax{[][2]string{{`"""`, `"""`}, {`'''`, `'''`}, {`"`, `"`}, {`'`, `'`}, {"#", "\n"}}, 1, "[{."}
)

func (s syntax) findDeeperThan(limit int, text string) int {
	var open []int // the depth just inside each open bracket
	// A TOML line counts as a [header], which sets the section's depth, until an = is seen.
	depth := s.rootDepth
	section := s.rootDepth
	inHeader := s.rootDepth > 0
	for at := 0; at < len(text); at++ {
		c := text[at]
		if c == '[' && inHeader && len(open) == 0 {
			depth = s.rootDepth
		}
		if strings.IndexByte(s.openers, c) >= 0 {
			depth++
			if depth > limit {
				return at
			}
		}
		last := len(open) - 1
		switch {
		case c == '"' || c == '\'' || c == '#' || c == '/':
			at += s.skipLength(text[at:]) - 1
		case c == '[' || c == '{':
			open = append(open, depth)
		case c == ']' && inHeader:
			section = depth
			open = nil
		case (c == ']' || c == '}') && last >= 0:
			depth = open[last] - 1
			open = open[:last]
		case c == ',' && last >= 0:
			depth = open[last]
		case c == '=':
			inHeader = false
		case c == '\n' && last < 0:
			depth = section
			inHeader = s.rootDepth > 0
		}
	}
	return -1
}

// skipLength returns the length of the string or comment at the start of text, or 1 if there is
// none.
func (s syntax) skipLength(text string) int {
	for _, pair := range s.delimiters {
		start, end := pair[0], pair[1]
		if !strings.HasPrefix(text, start) {
			continue
		}
		at := len(start)
		for ; at < len(text) && !strings.HasPrefix(text[at:], end); at++ {
			if text[at] == '\\' && start[0] == '"' {
				at++
			}
		}
		switch {
		case at >= len(text) || end == "\n":
			return at
		case len(end) == 3: // a multi-line string may end with quotes of its own, just before the closing ones
			return len(text) - len(strings.TrimLeft(text[at:], end[:1]))
		}
		return at + len(end)
	}
	return 1
}
