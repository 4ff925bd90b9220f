// Package checklist reads the items of a Markdown checklist. It does no I/O.
//
// A Markdown parser says what is code, a comment, a heading or a wrapped line. Which item a line belongs to
// follows from its indentation, as its writer sees it.
package checklist

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/parser"

	"crux/internal/markdown"
)

// Checklist is what a file holds.
type Checklist struct {
	// Items are those that are inside no other, open or not.
	Items []Item
	// Doubts are the lines that look like open items, and are not taken as such.
	Doubts []Doubt
}

// Item is an item with a box.
type Item struct {
	Line int
	// Text is its source without the box, with all that is indented under it.
	Text string
	// Under has the headings and the plain bullets above it, outermost first. The file's title is not among them.
	Under  []string
	IsOpen bool
}

// Doubt says why a line is no open item.
type Doubt struct {
	Line int
	// Reason is a clause, such as "it is quoted".
	Reason string
}

// Parse reads a checklist.
func Parse(source string) Checklist {
	source = markdown.WithoutComments(markdown.WithoutFrontMatter(markdown.Clean(source)))
	context := parser.NewContext()
	lines := splitLines(source, markdown.Parse(source, parser.WithContext(context)))
	r := reader{links: context.References()}
	slices.SortFunc(r.links, func(a, b parser.Reference) int { return slices.Compare(a.Label(), b.Label()) })
	r.read(withoutTitle(lines), nil)
	return r.Checklist
}

// withoutTitle drops a heading that stands above all the others, as it tells no item from another.
func withoutTitle(lines []line) []line {
	first := slices.IndexFunc(lines, func(l line) bool { return !l.isBlank() })
	isTopHeading := func(l line) bool { return l.level == 1 }
	if first >= 0 && isTopHeading(lines[first]) && !slices.ContainsFunc(lines[first+1:], isTopHeading) {
		lines[first].heading = ""
	}
	return lines
}

type reader struct {
	Checklist
	// links are the file's definitions, such as "[spec]: https://example.com".
	links []parser.Reference
}

// read collects the items of a file, or of a plain bullet.
func (r *reader) read(lines []line, under []string) {
	const labelLevel = 7
	var headings [labelLevel + 1]string
	for len(lines) > 0 {
		l := lines[0]
		b, isBullet := l.bullet()
		length := 1
		switch {
		case isBullet && !l.isIndentedCode:
			length = lengthOfItem(lines)
			above := slices.DeleteFunc(slices.Concat(under, headings[:]), func(heading string) bool { return heading == "" })
			r.readItem(b, lines[:length], above)
		case l.level > 0:
			clear(headings[l.level:])
			headings[l.level] = l.heading
		case isBullet:
			r.doubt(l, "it is indented as a code block")
		case !l.isLiteral && strings.HasPrefix(strings.TrimSpace(l.text), ">"):
			l.text = strings.TrimLeft(l.text, "> \t")
			r.doubt(l, "it is quoted")
		case labelAt(lines) != "":
			headings[labelLevel] = labelAt(lines)
		}
		lines = lines[length:]
	}
}

func (r *reader) readItem(b bullet, lines []line, under []string) {
	text := strings.TrimSpace(b.text + "\n" + dedent(lines[1:]))
	isStruck := isStruckOut(Lead(text))
	switch {
	case !b.hasBox && isStruck, b.hasBox && text == "":
	case !b.hasBox:
		r.read(lines[1:], append(under, strings.TrimSuffix(Lead(text), ":")))
	case b.mark == "" && !isStruck:
		r.Items = append(r.Items, Item{Line: lines[0].number, Text: r.withLinks(text), Under: under, IsOpen: true})
	default:
		r.Items = append(r.Items, Item{Line: lines[0].number, Text: strikes().ReplaceAllString(text, ""), Under: under})
		if strings.ContainsAny(b.mark, "/>?!") {
			r.Doubts = append(r.Doubts, Doubt{lines[0].number, fmt.Sprintf("its box holds %q", b.mark)})
		}
		for _, l := range lines[1:] {
			r.doubt(l, fmt.Sprintf("it belongs to the item on line %d, which is not open", lines[0].number))
		}
	}
}

// doubt records a line, if it looks like an open item.
func (r *reader) doubt(l line, reason string) {
	if b, isBullet := l.bullet(); isBullet && b.hasBox && b.mark == "" && !isStruckOut(b.text) {
		r.Doubts = append(r.Doubts, Doubt{l.number, reason})
	}
}

// withLinks adds the definitions of the links that a text uses.
func (r *reader) withLinks(text string) string {
	for _, link := range r.links {
		name := "[" + string(link.Label()) + "]"
		lower := strings.ToLower(text)
		if strings.Contains(lower, strings.ToLower(name)) && !strings.Contains(lower, strings.ToLower(name)+":") {
			text += fmt.Sprintf("\n\n%s: %s", name, link.Destination())
		}
	}
	return text
}

// dedent joins lines without the indentation that the indented ones share.
func dedent(lines []line) string {
	var shared string
	for _, l := range lines {
		indent := l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t\u00a0"))]
		if !l.isBlank() && indent != "" && (shared == "" || len(indent) < len(shared)) {
			shared = indent
		}
	}
	var out strings.Builder
	for _, l := range lines {
		out.WriteString(strings.TrimPrefix(l.text, shared) + "\n")
	}
	return out.String()
}

var (
	struck = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[*_]*(?:~~(.+?)~~|~([^~]+)~$|<(?:s|del|strike)>(.+?)</(?:s|del|strike)>)[*_]*\s*(.*)$`)
	})
	strikes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`~~|</?(?:s|del|strike)>`) })
	remark  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:$|[-–—(:,;.✅✓✔]|(?:done|dropped|moved|obsolete|superseded|no longer|not needed|won.t)\b)`)
	})
)

// isStruckOut reports whether an item is struck through, with at most a remark after it. One in which only
// a word is replaced, as in "~~Remove~~ Rename it", still stands.
func isStruckOut(lead string) bool {
	match := struck().FindStringSubmatch(lead)
	return match != nil && (remark().MatchString(match[4]) || len(match[1]+match[3]) > 2*len(match[4]))
}

// Lead returns the first paragraph of an item's text, on one line.
func Lead(text string) string {
	lines := strings.Split(text, "\n")
	end := slices.IndexFunc(lines[1:], func(text string) bool {
		_, isBullet := parseBullet(text)
		text = strings.TrimSpace(text)
		return isBullet || text == "" || strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") || strings.HasPrefix(text, ">")
	})
	if end >= 0 {
		lines = lines[:end+1]
	}
	return joinWords(strings.Join(lines, " "))
}
