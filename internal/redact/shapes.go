package redact

import "strings"

// keyStarts give a key away even if it is cut, or is of a gateway that only borrows the start.
var keyStarts = []string{"sk-", "sk_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "AIza", "AKIA"}

// In each of these, the group is the secret.
var (
	urlLogin  = lazy(`^://[\w.%+-]*:([^\s/"'\x00]+)@`)
	curlLogin = lazy(`^curl.*?\s(?:-u|--user)[ =]?["'\x00]*[\w.@+-]*:([^\s"'\x00]+)`)
	// The secret half of an AWS key has no mark, but follows its id.
	awsSecret = lazy(`^A[KS]IA[A-Z0-9]{16}\b(?s:.{0,60}?)[^\w+/]([A-Za-z0-9+/]{40})(?:[^\w+/]|$)`)
)

// shapes finds the secrets whose form is common to many services.
func (v view) shapes() (spans [][2]int) {
	for _, start := range keyStarts {
		spans = append(spans, v.wordsAfter(v.text, start, isName, 12)...)
	}
	for _, scheme := range []string{"bearer ", "basic "} {
		for _, span := range v.wordsAfter(v.lower, scheme, isToken, 16) {
			span[0] += len(scheme)
			if word := v.text[span[0]:span[1]]; scheme == "bearer " || hasDigit(word) || word[1:] != strings.ToLower(word[1:]) {
				spans = append(spans, span)
			}
		}
	}
	for _, shape := range []struct {
		start   string
		pattern lazyPattern
	}{{"://", urlLogin}, {"curl ", curlLogin}, {"AKIA", awsSecret}, {"ASIA", awsSecret}} {
		for at := range places(v.text, shape.start) {
			text := v.text[at:min(at+400, len(v.text))]
			if found := shape.pattern().FindStringSubmatchIndex(text); found != nil && !isStandIn(text[found[2]:found[3]]) {
				spans = append(spans, [2]int{at + found[2], at + found[3]})
			}
		}
	}
	return spans
}

// wordsAfter finds a start, in the view's text or its lower case, with enough fitting bytes after it.
func (v view) wordsAfter(text, start string, fits func(byte) bool, least int) (spans [][2]int) {
	end := 0
	for at := range places(text, start) {
		if at+len(start) < end || at > 0 && isWord(text[at-1]) {
			continue
		}
		end = v.skip(at+len(start), fits)
		if end-at-len(start) >= least {
			spans = append(spans, [2]int{at, end})
		}
	}
	return spans
}
