package luavm

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// matcher implements Lua patterns. gopher-lua's matcher cannot be stopped, fails on a repetition of a megabyte
// (such as one line of a transcript), and does not support %f.
type matcher struct {
	vm      *VM
	l       *lua.LState
	subject string
	spans   []span
	steps   int
}

// span is the range of a capture. Its end may instead be unfinished or positionOnly.
type span struct{ start, end int }

const (
	noMatch      = -1
	unfinished   = -2
	positionOnly = -3
)

// match matches pattern at the position at, and returns the end of the match, or noMatch.
func (m *matcher) match(at int, pattern string) int {
	m.steps++
	if m.steps%4096 == 0 {
		m.vm.raiseIfFailed(m.l, nil)
	}
	switch {
	case pattern == "":
		return at
	case pattern == "$":
		if at < len(m.subject) {
			return noMatch
		}
		return at
	case strings.HasPrefix(pattern, "()"):
		return m.openCapture(span{at, positionOnly}, pattern[2:])
	case pattern[0] == '(':
		return m.openCapture(span{at, unfinished}, pattern[1:])
	case pattern[0] == ')':
		return m.closeCapture(at, pattern[1:])
	case len(pattern) > 1 && pattern[0] == '%' && strings.IndexByte("bf123456789", pattern[1]) >= 0:
		at, pattern = m.matchSpecial(at, pattern[1], pattern[2:])
		if at == noMatch {
			return noMatch
		}
		return m.match(at, pattern)
	}
	return m.matchRepeated(at, pattern)
}

func (m *matcher) openCapture(capture span, rest string) int {
	m.spans = append(m.spans, capture)
	end := m.match(capture.start, rest)
	if end == noMatch {
		m.spans = m.spans[:len(m.spans)-1]
	}
	return end
}

func (m *matcher) closeCapture(at int, rest string) int {
	for i := len(m.spans) - 1; i >= 0; i-- {
		if m.spans[i].end == unfinished {
			m.spans[i].end = at
			end := m.match(at, rest)
			if end == noMatch {
				m.spans[i].end = unfinished
			}
			return end
		}
	}
	m.l.RaiseError("malformed pattern: a ) has no (")
	return noMatch
}

// matchSpecial matches %b, %f or a back reference. It returns the end of the match and the rest of the pattern.
func (m *matcher) matchSpecial(at int, kind byte, rest string) (int, string) {
	switch {
	case kind == 'b' && len(rest) >= 2:
		for i, depth := at+1, 1; i < len(m.subject) && m.subject[at] == rest[0]; i++ {
			switch m.subject[i] {
			case rest[1]:
				depth--
				if depth == 0 {
					return i + 1, rest[2:]
				}
			case rest[0]:
				depth++
			}
		}
	case kind == 'f' && strings.HasPrefix(rest, "["):
		set := m.firstItem(rest)
		if !itemMatches(set, m.byteAt(at-1)) && itemMatches(set, m.byteAt(at)) {
			return at, rest[len(set):]
		}
	case kind <= '9' && int(kind-'1') < len(m.spans):
		earlier := asString(m.capture(int(kind - '1')))
		if strings.HasPrefix(m.subject[at:], earlier) {
			return at + len(earlier), rest
		}
	default:
		m.l.RaiseError("malformed pattern at %%%c", kind)
	}
	return noMatch, ""
}

func (m *matcher) byteAt(at int) byte {
	if at < 0 || at >= len(m.subject) {
		return 0
	}
	return m.subject[at]
}

// matchRepeated matches one item as often as its suffix allows, and then the rest.
func (m *matcher) matchRepeated(at int, pattern string) int {
	item := m.firstItem(pattern)
	rest := pattern[len(item):]
	var suffix byte
	if rest != "" && strings.IndexByte("*+-?", rest[0]) >= 0 {
		suffix = rest[0]
		rest = rest[1:]
	}
	fits := func(i int) bool { return i < len(m.subject) && itemMatches(item, m.subject[i]) }
	if suffix == '-' {
		for ; ; at++ {
			if end := m.match(at, rest); end != noMatch || !fits(at) {
				return end
			}
		}
	}
	shortest, longest := at, at
	if suffix == 0 || suffix == '+' {
		shortest++
	}
	for (longest == at || suffix == '*' || suffix == '+') && fits(longest) {
		longest++
	}
	for ; longest >= shortest; longest-- {
		if end := m.match(longest, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

// firstItem returns the pattern's first item: a literal, a class or a set, which matches one byte.
func (m *matcher) firstItem(pattern string) string {
	switch {
	case pattern[0] == '[':
		first := len(pattern) - len(strings.TrimPrefix(pattern[1:], "^")) // a ] in this position is a literal
		for i := first; i < len(pattern); i++ {
			if pattern[i] == '%' {
				i++
			} else if pattern[i] == ']' && i > first {
				return pattern[:i+1]
			}
		}
	case pattern[0] != '%':
		return pattern[:1]
	case len(pattern) > 1:
		return pattern[:2]
	}
	m.l.RaiseError("malformed pattern: %q is not complete", pattern)
	return ""
}

func itemMatches(item string, c byte) bool {
	switch item[0] {
	case '.':
		return true
	case '%':
		return inClass(item[1], c)
	case '[':
		set, negated := strings.CutPrefix(item[1:len(item)-1], "^")
		return inSet(set, c) != negated
	}
	return item[0] == c
}

func inSet(set string, c byte) (found bool) {
	for set != "" && !found {
		switch {
		case set[0] == '%' && len(set) > 1:
			found = inClass(set[1], c)
			set = set[2:]
		case len(set) > 2 && set[1] == '-':
			found = set[0] <= c && c <= set[2]
			set = set[3:]
		default:
			found = set[0] == c
			set = set[1:]
		}
	}
	return found
}

func inClass(class, c byte) (found bool) {
	const lowerCase = 'a' - 'A'
	letter := 'a' <= c|lowerCase && c|lowerCase <= 'z'
	digit := '0' <= c && c <= '9'
	graphic := '!' <= c && c <= '~'
	switch class | lowerCase {
	case 'a':
		found = letter
	case 'c':
		found = c < ' ' || c == 0x7f
	case 'd':
		found = digit
	case 'g':
		found = graphic
	case 'l':
		found = letter && c >= 'a'
	case 'p':
		found = graphic && !letter && !digit
	case 's':
		found = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		found = letter && c < 'a'
	case 'w':
		found = letter || digit
	case 'x':
		found = digit || letter && c|lowerCase <= 'f'
	case 'z':
		found = c == 0
	default:
		return class == c
	}
	return found == (class >= 'a') // a capital is the complement
}

func (m *matcher) capture(index int) lua.LValue {
	if index >= len(m.spans) || m.spans[index].end == unfinished {
		m.l.RaiseError("the pattern has no finished capture %d", index+1)
	}
	found := m.spans[index]
	if found.end == positionOnly {
		return lua.LNumber(found.start + 1)
	}
	return lua.LString(m.subject[found.start:found.end])
}
