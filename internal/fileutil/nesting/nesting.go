// Package nesting finds where a text is nested too deeply, before a parser that
// calls itself for each level runs out of stack on it.
package nesting

import "strings"

// Most is the number of levels that a text may have.
const Most = 200

// JSON returns where a text, which may have comments, goes over Most levels, or -1.
func JSON(text string) (offset int) { return jsonSyntax.findDeeperThan(Most, text) }

// TOML is JSON for TOML, where each part of a dotted key is a level too.
func TOML(text string) (offset int) { return tomlSyntax.findDeeperThan(Most, text) }

type syntax struct {
	// delimiters open and close strings and comments.
	delimiters [][2]string
	// rootDepth is 1 where the outermost table has no brackets.
	rootDepth int
	// openers holds what adds a level.
	openers string
}

var (
	jsonSyntax = syntax{[][2]string{{`"`, `"`}, {"//", "\n"}, {"/*", "*/"}}, 0, "[{"}
	tomlSyntax = syntax{[][2]string{{`"""`, `"""`}, {`'''`, `'''`}, {`"`, `"`}, {`'`, `'`}, {"#", "\n"}}, 1, "[{."}
)

func (s syntax) findDeeperThan(limit int, text string) int {
	var open []int // the depth just inside each open bracket
	// A TOML line is a [header], which sets the section's depth, until it has an =.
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

// skipLength measures the string or comment that text starts with, and is at least 1.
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
		case len(end) == 3: // quotes that belong to the string can come before those that end it
			return len(text) - len(strings.TrimLeft(text[at:], end[:1]))
		}
		return at + len(end)
	}
	return 1
}
