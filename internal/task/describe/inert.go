package describe

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"crux/internal/markdown"
	"crux/pkg/types"
)

// A forge acts on a pull request's text, with the user's rights. This file leaves an agent's Markdown able
// to be read, and to do nothing else.

// zeroWidthSpace ends a mention, or a marker, without showing.
const zeroWidthSpace = "\u200b"

// inert returns Markdown that closes no issue but the one with this number, notifies nobody, and ends with
// nothing left open. It shortens it to at most limit bytes.
func inert(source string, issue, limit int) string {
	for length := limit; ; length = length * 3 / 4 {
		result := types.Truncate(source, length)
		for before := ""; before != result; { // an escape can change which parts are code
			before = result
			result = escapeProse(dropComments(breakMarkers(result)))
		}
		result = closeFence(CloseOnly(result, issue))
		if len(result) <= limit {
			return result
		}
	}
}

func breakMarkers(text string) string {
	return strings.ReplaceAll(text, markerPrefix, "<!--"+zeroWidthSpace+strings.TrimPrefix(markerPrefix, "<!--"))
}

// closingReference matches a keyword, any punctuation, and then a reference in any form that a forge takes.
var closingReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:^|[^a-z])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)[^\pL\pN]*?)` +
		`((?:\b[\w.-]+/[\w.-]+)?\\?[#!]\d+|gh-\d+|<?https?://\S+?/(?:issues|pulls?)/\d+)`)
})

// CloseOnly rewrites "fixes #7" as "fixes issue #7", on which no forge acts, unless 7 is issue. It does so in code
// too, since a squash may make the text a commit's message.
func CloseOnly(text string, issue int) string {
	return closingReference().ReplaceAllStringFunc(text, func(match string) string {
		parts := closingReference().FindStringSubmatch(match)
		isReopening := strings.Contains(strings.ToLower(parts[1]), "reopen")
		if parts[2] == "#"+strconv.Itoa(issue) && !isReopening {
			return match
		}
		return parts[1] + "issue " + parts[2]
	})
}

var (
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->\n?`) })
	// active matches what escapeProse looks at. An address comes first, so that an @ in its path stays.
	active = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:^|[ \t(<])https?://\w[\w.:-]*(?:/[^\s<>()\[\]]*|>)` +
			`|^</?details>|</?(?:summary|kbd|br ?/?)>|<[A-Za-z/!?]` +
			`|[A-Za-z0-9]@|@` + zeroWidthSpace + `?|&(?:#|commat;|num;|excl;)|\\?\$\$`)
	})
	detailsTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^</?details>`) })
)

// dropComments removes the HTML comments, such as a template's hints.
func dropComments(source string) string {
	return replaceInProse(source, comment(), func(string) string { return "" })
}

// escapeProse disarms mentions, entities that could spell one, HTML, and the $$ that opens a formula.
func escapeProse(source string) string {
	depth := 0
	isBalanced := true
	replaceInProse(source, detailsTag(), func(tag string) string {
		if tag == "<details>" {
			depth++
		} else {
			depth--
		}
		isBalanced = isBalanced && depth >= 0
		return tag
	})
	isBalanced = isBalanced && depth == 0
	return replaceInProse(source, active(), func(match string) string {
		switch {
		case match == "$$":
			return `\$$`
		case match[0] == '&':
			return "&amp;" + match[1:]
		case match == "@":
			return match + zeroWidthSpace
		case match[0] == '<' && (len(match) == 2 || !isBalanced && detailsTag().MatchString(match)):
			return "&lt;" + match[1:]
		}
		return match
	})
}

// replaceInProse replaces the matches of a pattern outside code.
func replaceInProse(source string, pattern *regexp.Regexp, replace func(string) string) string {
	var out strings.Builder
	at := 0
	for _, match := range pattern.FindAllIndex(blankCode(source), -1) {
		out.WriteString(source[at:match[0]] + replace(source[match[0]:match[1]]))
		at = match[1]
	}
	return out.String() + source[at:]
}

// blankCode returns Markdown with a space for each byte of code.
func blankCode(source string) []byte {
	blanked := []byte(source)
	blank := func(segment text.Segment) {
		copy(blanked[segment.Start:segment.Stop], strings.Repeat(" ", segment.Stop-segment.Start))
	}
	for _, node := range markdown.Nodes(markdown.Parse(source)) {
		switch node := node.(type) {
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			for _, line := range markdown.Lines(node) {
				blank(line)
			}
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				blank(node.Segment)
			}
		}
	}
	return blanked
}

// closeFence ends a code block that would take in whatever follows the Markdown.
func closeFence(source string) string {
	if !hasOpenFence(source) {
		return source
	}
	for _, mark := range []string{"`", "~"} {
		closed := source + "\n" + strings.Repeat(mark, max(longestRun(source, mark), 3))
		if !hasOpenFence(closed) {
			return closed
		}
	}
	return source
}

func hasOpenFence(source string) bool {
	return markdown.Parse(source+"\n\ntext").LastChild().Kind() == ast.KindFencedCodeBlock
}

func longestRun(text, mark string) (longest int) {
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return string(r) != mark }) {
		longest = max(longest, len(run))
	}
	return longest
}

// code formats a name or a command on one line, where a forge takes none of it for anything but text.
func code(words string) string {
	const maxBytes = 200
	words = types.Truncate(strings.Join(strings.Fields(markdown.Clean(words)), " "), maxBytes)
	words = breakMarkers(CloseOnly(words, 0))
	ticks := strings.Repeat("`", longestRun(words, "`")+1)
	if len(ticks) > 1 {
		words = " " + words + " "
	}
	return ticks + words + ticks
}

// paragraphs joins the blocks that are not empty.
func paragraphs(blocks ...string) string {
	var kept []string
	for _, block := range blocks {
		if strings.TrimSpace(block) != "" {
			kept = append(kept, strings.TrimRight(strings.TrimLeft(block, "\n"), " \t\n"))
		}
	}
	return strings.Join(kept, "\n\n")
}
