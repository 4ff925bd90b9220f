package redact

import (
	"iter"
	"slices"
	"strings"
)

// view is a text made ready for searching, with every byte still in its place.
type view struct {
	// text has the escapes of quoted strings undone, however deeply those are nested.
	// lower is the same in lower case.
	text, lower string
}

const (
	// filler stands for the backslashes of an escape.
	filler = "\x00"
	// softBreak stands for an escaped line break. It ends a line, but no quoted string.
	softBreak = "\v"
	breaks    = "\r\n" + softBreak
)

func newView(text string) view {
	if strings.Contains(text, `\`) {
		text = unescape(text)
	}
	lower := []byte(text)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] = c + 'a' - 'A'
		}
	}
	return view{text, string(lower)}
}

// unescape leaves a line alone until it has had a quote, since a bare password may hold `\n`.
func unescape(text string) string {
	out := []byte(text)
	inString := false
	backslashes := 0
	for i, c := range out {
		inString = c != '\n' && (inString || c == '"' || c == '\'')
		if at := strings.IndexByte(`nrt"`, c); backslashes > 0 && inString && at >= 0 {
			clear(out[i-backslashes : i])
			out[i] = (softBreak + softBreak + "\t\"")[at]
		}
		if backslashes > 0 && isEscapedBracket(text[i:]) {
			copy(out[i:], ">>>>>") // so that the word beside it stands apart
		}
		backslashes++
		if c != '\\' {
			backslashes = 0
		}
	}
	return string(out)
}

func isEscapedBracket(text string) bool {
	return strings.HasPrefix(text, "u003c") || strings.HasPrefix(text, "u003e")
}

// keys finds the secrets that need no label.
func (v view) keys() [][2]int { return slices.Concat(v.vendorKeys(), v.shapes(), v.privateKeys()) }

// places yields where a word starts in a text.
func places(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(word) {
			at := strings.Index(text[from:], word)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at
		}
	}
}

// lineBefore returns the line up to a place, or as much of its end as a limit allows.
func (v view) lineBefore(at, limit int) string {
	before := v.text[max(at-limit, 0):at]
	return before[strings.LastIndexAny(before, breaks)+1:]
}

// lineAfter is lineBefore for the line from a place on.
func (v view) lineAfter(at, limit int) string {
	after := v.text[at:min(at+limit, len(v.text))]
	if end := strings.IndexAny(after, breaks); end >= 0 {
		return after[:end]
	}
	return after
}

// skip returns the first place from one on whose byte does not fit.
func (v view) skip(at int, fits func(byte) bool) int {
	for at < len(v.text) && fits(v.text[at]) {
		at++
	}
	return at
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || isUpper(c) }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isName(c byte) bool   { return isWord(c) || c == '-' }
func isToken(c byte) bool {
	return isName(c) || c == '+' || c == '/' || c == '=' || c == '.' || c == '~'
}
func isSpace(c byte) bool { return c <= ' ' }

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
