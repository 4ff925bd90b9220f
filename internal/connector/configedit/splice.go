package configedit

import (
	"slices"
	"strings"
)

// span is a range of bytes in a text.
type span struct{ start, end int }

func (s span) replace(text, with string) string { return text[:s.start] + with + text[s.end:] }

func insert(text string, at int, what string) string { return span{at, at}.replace(text, what) }

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// newline is the line end that a text uses.
func newline(text string) string {
	if line, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// addLines puts lines after the one that ends at an offset. They end as it does,
// since a file may mix line ends.
func addLines(text string, at int, lines string) string {
	end := newline(text)
	if at < len(text) {
		end = newline(text[at:])
	}
	return insert(text, at, end+strings.NewReplacer("\r\n", end, "\n", end).Replace(lines))
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// lineEnd is where the line's \n or \r\n starts, or else the text's end.
func lineEnd(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return at + len(strings.TrimSuffix(line, "\r"))
}

func nextLine(text string, at int) int {
	_, rest, _ := strings.Cut(text[at:], "\n")
	return len(text) - len(rest)
}

func indentAt(text string, at int) string {
	line := text[lineStart(text, at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func startsLine(text string, at int) bool { return isBlank(text[lineStart(text, at):at]) }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// braces is a JSON object or an inline TOML table: members between commas.
type braces struct {
	span
	members []span
}

// commaAfter finds what follows a member, past any comments, and reports whether that is a comma.
func commaAfter(text string, member span) (comma span, ok bool) {
	for rest := text[member.end:]; ; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		switch {
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "#"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[2:], "*/")
		default:
			at := len(text) - len(rest)
			return span{at, at + 1}, strings.HasPrefix(rest, ",")
		}
	}
}

// onLines reports whether the members stand on lines of their own.
func (b braces) onLines(text string) bool {
	return len(b.members) > 0 && startsLine(text, b.members[len(b.members)-1].start)
}

// add puts a member after the last, of which there must be one, and lays it out alike.
func (b braces) add(text, member string) string {
	last := b.members[len(b.members)-1]
	if !b.onLines(text) {
		return insert(text, last.end, ", "+member)
	}
	member = indentAt(text, last.start) + member
	if !startsLine(text, b.end-1) {
		return insert(text, last.end, ","+newline(text)+member)
	}
	// A comment after the last member stays beside it.
	at := lineEnd(text, lineStart(text, lineStart(text, b.end-1)-1))
	if _, trailing := commaAfter(text, last); trailing {
		return addLines(text, at, member+",")
	}
	return insert(addLines(text, at, member), last.end, ",")
}

// remove takes out a member and one comma, and leaves the comments around it.
func (b braces) remove(text string, index int) string {
	cut := b.members[index]
	comma, followed := commaAfter(text, cut)
	if followed {
		text = comma.replace(text, "")
		b.end--
	}
	inside := span{b.start + 1, b.end - 1}
	switch {
	case isBlank(text[inside.start:cut.start] + text[cut.end:inside.end]):
		cut = inside
	case startsLine(text, cut.start) && isBlank(text[cut.end:lineEnd(text, cut.end)]):
		cut = span{lineStart(text, cut.start), nextLine(text, cut.end)}
	case followed:
		cut.end = len(text) - len(strings.TrimLeft(text[cut.end:], " \t"))
	default:
		cut.start = len(strings.TrimRight(text[:cut.start], " \t"))
	}
	text = cut.replace(text, "")
	if !followed && index > 0 {
		comma, _ = commaAfter(text, b.members[index-1])
		text = comma.replace(text, "")
	}
	return text
}
