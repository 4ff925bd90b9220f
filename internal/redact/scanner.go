package redact

import (
	"iter"
	"slices"
	"strings"
)

// scanner is a text prepared for searching. Every byte keeps its offset, so a span applies to the original too.
type scanner struct {
	// text has the escapes of quoted strings undone, however deeply those are nested.
	// lower is the same in lower case.
	text, lower string
}

const (
	// filler stands for the backslashes of an escape.
	filler = "\x00"
	// softBreak stands for an escaped line break. It ends a line, but no quoted string.
	softBreak  = "\v"
	lineBreaks = "\r\n" + softBreak
)

func newScanner(text string) scanner {
	if strings.Contains(text, `\`) {
		text = unescape(text)
	}
	lower := []byte(text)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] = c + 'a' - 'A'
		}
	}
	return scanner{text, string(lower)}
}

// unescape undoes escapes without changing the length. It leaves a line alone up to its first
// quote, since an unquoted password may hold `\n`.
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

// unlabelledSecrets finds the secrets that can be recognised without a name before them.
func (s scanner) unlabelledSecrets() [][2]int {
	return slices.Concat(s.vendorKeys(), s.commonPatterns(), s.privateKeys())
}

// indexes yields each offset at which word occurs in text.
func indexes(text, word string) iter.Seq[int] {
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

// lineBefore returns the part of the line before an offset, at most limit bytes of it.
func (s scanner) lineBefore(at, limit int) string {
	before := s.text[max(at-limit, 0):at]
	return before[strings.LastIndexAny(before, lineBreaks)+1:]
}

// lineAfter returns the part of the line from an offset on, at most limit bytes of it.
func (s scanner) lineAfter(at, limit int) string {
	after := s.text[at:min(at+limit, len(s.text))]
	if end := strings.IndexAny(after, lineBreaks); end >= 0 {
		return after[:end]
	}
	return after
}

// skip returns the first offset, from at on, whose byte does not fit.
func (s scanner) skip(at int, fits func(byte) bool) int {
	for at < len(s.text) && fits(s.text[at]) {
		at++
	}
	return at
}

func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c && c <= 'z' || isUpper(c) }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }
func isNameByte(c byte) bool { return isWordByte(c) || c == '-' }
func isTokenByte(c byte) bool {
	return isNameByte(c) || c == '+' || c == '/' || c == '=' || c == '.' || c == '~'
}
func isSpace(c byte) bool { return c <= ' ' }

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
