package redact

import "strings"

// keyPrefixes identify a key even if it is cut, or belongs to a gateway that only borrows the prefix.
var keyPrefixes = []string{
	"sk-", "sk_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
	"xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "AIza", "AKIA",
}

// In each of these, the group is the secret.
var (
	urlLogin  = lazyRegexp(`^://[\w.%+-]*:([^\s/"'\x00]+)@`)
	curlLogin = lazyRegexp(`^curl.*?\s(?:-u|--user)[ =]?["'\x00]*[\w.@+-]*:([^\s"'\x00]+)`)
	// The secret half of an AWS key has no prefix, but follows its id.
	awsSecret = lazyRegexp(`^A[KS]IA[A-Z0-9]{16}\b(?s:.{0,60}?)[^\w+/]([A-Za-z0-9+/]{40})(?:[^\w+/]|$)`)
)

// commonPatterns finds the secrets whose form is common to many services.
func (s scanner) commonPatterns() (spans [][2]int) {
	for _, start := range keyPrefixes {
		spans = append(spans, s.wordsWithPrefix(s.text, start, isNameByte, 12)...)
	}
	for _, scheme := range []string{"bearer ", "basic "} {
		for _, span := range s.wordsWithPrefix(s.lower, scheme, isTokenByte, 16) {
			span[0] += len(scheme)
			word := s.text[span[0]:span[1]]
			// "basic" is also an English word, so what follows it has to look like base64.
			if scheme == "bearer " || hasDigit(word) || word[1:] != strings.ToLower(word[1:]) {
				spans = append(spans, span)
			}
		}
	}
	for _, shape := range []struct {
		start   string
		pattern lazyPattern
	}{{"://", urlLogin}, {"curl ", curlLogin}, {"AKIA", awsSecret}, {"ASIA", awsSecret}} {
		for at := range indexes(s.text, shape.start) {
			text := s.text[at:min(at+400, len(s.text))]
			found := shape.pattern().FindStringSubmatchIndex(text)
			if found != nil && !isPlaceholder(text[found[2]:found[3]]) {
				spans = append(spans, [2]int{at + found[2], at + found[3]})
			}
		}
	}
	return spans
}

// wordsWithPrefix finds the words that start with prefix, and go on with at least minLength bytes that fit.
// text is s.text or s.lower.
func (s scanner) wordsWithPrefix(text, prefix string, fits func(byte) bool, minLength int) (spans [][2]int) {
	end := 0
	for at := range indexes(text, prefix) {
		if at+len(prefix) < end || at > 0 && isWordByte(text[at-1]) {
			continue
		}
		end = s.skip(at+len(prefix), fits)
		if end-at-len(prefix) >= minLength {
			spans = append(spans, [2]int{at, end})
		}
	}
	return spans
}
