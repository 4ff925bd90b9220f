package checklist

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"crux/internal/markdown"
)

// line is one line of a checklist, with what the Markdown parser has made of it.
type line struct {
	text   string
	number int
	// indent is the column at which its text starts.
	indent int
	// isLiteral is true in a fenced code block or in <pre>, and isIndentedCode in the other kind of code block.
	isLiteral, isIndentedCode bool
	// isWrapped is true if it goes on with the paragraph of the line before.
	isWrapped bool
	// level is that of the heading that starts here, or 0.
	level   int
	heading string
}

func (l line) isBlank() bool { return strings.TrimSpace(l.text) == "" }

// splitLines returns the lines of a source, of which root is the syntax tree.
func splitLines(source string, root ast.Node) (lines []line) {
	var starts []int
	offset := 0
	for text := range strings.Lines(source) {
		starts = append(starts, offset)
		offset += len(text)
		lines = append(lines, line{text: strings.TrimSuffix(text, "\n"), number: len(lines) + 1, indent: indentOf(text)})
	}
	lineOf := func(segment text.Segment) *line {
		next, _ := slices.BinarySearch(starts, segment.Start+1)
		return &lines[next-1]
	}
	for _, node := range markdown.Nodes(root) {
		if node.Type() != ast.TypeBlock {
			continue
		}
		for i, segment := range markdown.Lines(node) {
			l := lineOf(segment)
			switch node := node.(type) {
			case *ast.FencedCodeBlock:
				l.isLiteral = true
			case *ast.HTMLBlock:
				l.isLiteral = node.HTMLBlockType == ast.HTMLBlockType1
			case *ast.CodeBlock:
				l.isIndentedCode = true
			case *ast.Paragraph, *ast.TextBlock:
				l.isWrapped = i > 0
			case *ast.Heading:
				l.level = node.Level
				l.heading = joinWords(source[segment.Start:segment.Stop])
			}
		}
	}
	return lines
}

// indentOf counts a tab as Markdown does, and a no-break space, which pasting leaves, as a space.
func indentOf(text string) (column int) {
	for _, r := range text {
		switch r {
		case ' ', '\u00a0':
			column++
		case '\t':
			column += 4 - column%4
		default:
			return column
		}
	}
	return column
}

func joinWords(text string) string { return strings.Join(strings.Fields(text), " ") }

const (
	space  = `[ \t\x{a0}]`
	marker = `(?:[-*+•–]|\d{1,9}[.)])`
)

// People leave out the space around a box, or the marker before it, which Markdown does not allow.
var (
	markedBox = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^` + space + `*(?:` + marker + space + `*)+(~~)?\\?\[` + space + `*([xX✓✔/~>?!-]?)` + space + `*\\?\](.*)$`)
	})
	bareBox = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + space + `*()\[([ xX]?)\](` + space + `.*)$`) })
	plain   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + space + `*` + marker + space + `+(.*)$`) })
	// After what looks like a box, these match the rest of a link, and of a type such as []byte.
	notABox = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\(\S*\)|\[[^]]*\](?:[^(]|$))`) })
	goSlice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\*|byte\b|string\b|int|any\b|\w+\.[A-Z])`) })
)

// bullet is the start of a list's item.
type bullet struct {
	hasBox bool
	// mark is what the box holds, or "".
	mark string
	// text is the rest of the line.
	text string
}

func parseBullet(text string) (bullet, bool) {
	match := markedBox().FindStringSubmatch(text)
	if match == nil {
		match = bareBox().FindStringSubmatch(text)
	}
	if match != nil {
		isSlice := strings.HasSuffix(text, "[]"+match[3]) && goSlice().MatchString(match[3])
		if !isSlice && !notABox().MatchString(match[3]) {
			return bullet{hasBox: true, mark: strings.TrimSpace(match[2]), text: match[1] + strings.TrimSpace(match[3])}, true
		}
	}
	if match := plain().FindStringSubmatch(text); match != nil {
		return bullet{text: match[1]}, true
	}
	return bullet{}, false
}

// bullet returns the item that starts on a line.
func (l line) bullet() (bullet, bool) {
	b, isBullet := parseBullet(l.text)
	// "1. Basics" over a rule is a heading.
	return b, isBullet && !l.isLiteral && (l.level == 0 || b.hasBox)
}

// label matches a line that people use as a heading: one in bold, or a few words and a colon.
var label = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\*\*([^*]+?):?\*\*:?|__([^_]+?):?__:?|<summary>(.+)</summary>|(\S.{0,60}):)\s*$`)
})

// labelAt returns the words of the first line, if it labels a list that follows. Otherwise it returns "".
func labelAt(lines []line) string {
	match := label().FindStringSubmatch(lines[0].text)
	next := slices.IndexFunc(lines[1:min(len(lines), 4)], func(l line) bool { return !l.isBlank() })
	if match == nil || next < 0 || lines[0].isLiteral {
		return ""
	}
	if _, isBullet := lines[1+next].bullet(); !isBullet {
		return ""
	}
	return joinWords(strings.Join(match[1:], ""))
}

// lengthOfItem counts the lines of the item that starts on the first. Markdown wants what belongs to "1. x"
// indented by three spaces, but people use two as well.
func lengthOfItem(lines []line) int {
	indent := lines[0].indent
	length := 1
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		_, isBullet := l.bullet()
		startsNextList := l.indent <= indent && labelAt(lines[i:]) != ""
		switch {
		case l.isBlank() && !l.isLiteral:
		case l.indent >= indent+2, l.isLiteral && length == i: // a fence that the item has opened
			length = i + 1
		case !isBullet && !startsNextList && (l.isWrapped || l.indent > indent):
			length = i + 1
		default:
			return length
		}
	}
	return length
}
