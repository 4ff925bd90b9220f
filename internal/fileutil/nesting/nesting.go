// Package nesting finds where a text is nested too deeply, before a parser that
// calls itself for each level runs out of stack on it.
package nesting

import "strings"

// Most is the number of levels that a text may have.
const Most = 200

// JSON returns where a text, which may have comments, goes over Most levels, or -1.
func JSON(text string) (offset int) { return jsonSyntax.deeperThan(Most, text) }

// TOML is JSON for TOML, where each part of a dotted key is a level too.
func TOML(text string) (offset int) { return tomlSyntax.deeperThan(Most, text) }

type syntax struct {
	// asides open and close strings and comments.
	asides [][2]string
	// root is 1 where the outermost table has no brackets.
	root int
	// deeper holds what adds a level.
	deeper string
}

var (
	jsonSyntax = syntax{[][2]string{{`"`, `"`}, {"//", "\n"}, {"/*", "*/"}}, 0, "[{"}
	tomlSyntax = syntax{[][2]string{{`"""`, `"""`}, {`'''`, `'''`}, {`"`, `"`}, {`'`, `'`}, {"#", "\n"}}, 1, "[{."}
)

func (s syntax) deeperThan(most int, text string) int {
	var open []int // the depth just inside each open bracket
	// A TOML line is a [header], which sets the section's depth, until it has an =.
	depth := s.root
	section := s.root
	header := s.root > 0
	for at := 0; at < len(text); at++ {
		c := text[at]
		if c == '[' && header && len(open) == 0 {
			depth = s.root
		}
		if strings.IndexByte(s.deeper, c) >= 0 {
			depth++
			if depth > most {
				return at
			}
		}
		switch last := len(open) - 1; {
		case c == '"' || c == '\'' || c == '#' || c == '/':
			at += s.aside(text[at:]) - 1
		case c == '[' || c == '{':
			open = append(open, depth)
		case c == ']' && header:
			section = depth
			open = nil
		case (c == ']' || c == '}') && last >= 0:
			depth = open[last] - 1
			open = open[:last]
		case c == ',' && last >= 0:
			depth = open[last]
		case c == '=':
			header = false
		case c == '\n' && last < 0:
			depth = section
			header = s.root > 0
		}
	}
	return -1
}

// aside measures the string or comment that text starts with, and is at least 1.
func (s syntax) aside(text string) int {
	for _, pair := range s.asides {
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
