package draft

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// An agent without hooks has its reply read off its screen, on which it has broken the long lines.

// widthOf returns the length of a reply's longest line, which is the screen's if that has broken any.
func widthOf(reply string) (width int) {
	for line := range strings.Lines(reply) {
		width = max(width, lengthOf(line))
	}
	return width
}

func lengthOf(line string) int { return utf8.RuneCountInString(strings.TrimRight(line, " \n")) }

func firstWord(line string) string {
	word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return word
}

// couldBeWrapped reports whether the first word of next had no room on line.
func couldBeWrapped(line, next string, width int) bool {
	return lengthOf(line)+1+lengthOf(firstWord(next)) > width
}

// lostAtWrap returns what stood between two lines of a screen: a space, unless a word was broken. That happens
// at a hyphen, and to a word that fits on no line.
func lostAtWrap(line, next string, width int) string {
	line = strings.TrimRight(line, " ")
	lastWord := line[strings.LastIndex(line, " ")+1:]
	isTooLong := lengthOf(line) == width && indentOf(next)+lengthOf(lastWord+firstWord(next)) > width
	if isTooLong || strings.HasSuffix(lastWord, "-") && lastWord != "--" {
		return ""
	}
	return " "
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// cutJSON returns the JSON value that starts at a place in a reply, with no line breaks in its strings,
// and the length that it has in the reply.
func cutJSON(reply string, start, width int) (source string, length int) {
	var out []byte
	depth := 0
	isInString := false
	isEscaped := false
	for at := start; at < len(reply); at++ {
		c := reply[at]
		if c == '\n' && isInString {
			line := reply[strings.LastIndex(reply[:at], "\n")+1 : at]
			next := firstLine(reply[at+1:])
			out = bytes.TrimRight(out, " ")
			if couldBeWrapped(line, next, width) {
				out = append(out, lostAtWrap(line, next, width)...)
			} else { // the model has forgotten to escape it
				out = append(out, `\n`...)
			}
			at += indentOf(next)
			continue
		}
		if !isInString && (c == '}' || c == ']') {
			out = bytes.TrimRight(out, ", \t\n") // models leave a comma after the last item
		}
		out = append(out, c)
		switch {
		case isEscaped:
			isEscaped = false
		case isInString:
			isEscaped = c == '\\'
			isInString = c != '"'
		case c == '"':
			isInString = true
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		if depth == 0 {
			return string(out), at + 1 - start
		}
	}
	return string(out), len(reply) - start
}

// cutYAML returns the block at the start of a text, without its margin, and the length that it has in the text.
// A line in the margin ends the block, unless it is the rest of the line above.
func cutYAML(text string, width int) (source string, length int) {
	lines := strings.Split(text, "\n")
	prefix := yamlStart.FindStringSubmatch(lines[0])[1]
	margin := utf8.RuneCountInString(prefix)
	source = lines[0][len(prefix):]
	length = len(lines[0])
	for i, line := range lines[1:] {
		above := lines[i]
		content := strings.TrimSpace(line)
		isListItem := strings.HasPrefix(content, "- ") && strings.Contains(content, ":") && indentOf(line) == margin
		switch {
		case content == "" || indentOf(line) > margin || isListItem || content == "]":
			source += "\n" + line[min(margin, indentOf(line)):]
		case strings.HasPrefix(content, "# "):
		case strings.HasPrefix(content, "```") || strings.HasPrefix(content, "~~~"):
			return source, length
		case strings.TrimSpace(above) == "" || !couldBeWrapped(above, line, width):
			return source, length
		case hasWrappedLine(lines[:i+1], margin) || i+2 < len(lines) && indentOf(lines[i+2]) > margin:
			source = strings.TrimRight(source, " ") + lostAtWrap(above, line, width) + content
		default: // it may be prose, or the end of a check; the error has the agent say it anew
			source += "\n" + content
		}
		length += 1 + len(line)
	}
	return source, length
}

// hasWrappedLine reports whether a line of a block, after its first, starts in the margin and is no item of its list.
func hasWrappedLine(lines []string, margin int) bool {
	return slices.ContainsFunc(lines[1:], func(line string) bool {
		content := strings.TrimSpace(line)
		return content != "" && indentOf(line) <= margin && !strings.HasPrefix(content, "- ") && !strings.HasPrefix(content, "# ")
	})
}
