// Package redact takes secrets out of text that is about to be logged or shown.
//
// Start with Spans, which finds them for every caller: by a vendor's pattern (gitleaks.go), by a
// pattern that many services share (patterns.go), in a private key (pem.go), by the name before
// them (labels.go, values.go, table.go), and by their position in a login (logins.go).
// remembered.go adds those that this process knows. Strict (strict.go) masks more, for an agent's settings.
//
// No regexp is compiled until it is needed, since most runs of crux mask nothing.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const mask = "[redacted]"

// minSecretLength is the length below which a value is more likely a setting, such as "true", than a secret.
const minSecretLength = 8

var secretName = lazyRegexp(`(?i)(key|token|secret|passw(or)?d|credentials?)(_|$)`)

// lazyPattern compiles a pattern when it is first called.
type lazyPattern func() *regexp.Regexp

func lazyRegexp(pattern string) lazyPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Spans returns the start and end of all that looks like a credential, in order and
// with no overlap. Its time is linear in the text's length.
func Spans(text string) [][2]int {
	s := newScanner(text)
	return mergeSpans(slices.Concat(rememberedSecrets(text), s.unlabelledSecrets(), s.labelledSecrets(), s.loginPasswords()))
}

// Mask masks what Spans finds.
func Mask(text string) string { return maskSpans(text, Spans(text)) }

// Text is like Mask, but also masks the value of every variable in environ whose name
// says that it is a secret.
func Text(text string, environ []string) string { return Mask(maskVariables(text, environ)) }

// Command is like Text, for text that may quote a command. A person who approves one has to see
// all that it does, so no shell syntax is masked, even where it may be part of a password.
func Command(text string, environ []string) string {
	text = maskVariables(text, environ)
	text = maskSpans(text, mergeSpans(rememberedSecrets(text)))
	s := newScanner(text)
	labelled := slices.DeleteFunc(append(s.labelledSecrets(), s.loginPasswords()...), func(span [2]int) bool {
		return startsCommand(text[:span[0]]) && !looksRandom(text[span[0]:span[1]])
	})
	spans := slices.DeleteFunc(append(s.unlabelledSecrets(), labelled...), func(span [2]int) bool {
		return mayBeFiles(text[span[0]:span[1]])
	})
	for i, span := range spans {
		if at := shellSyntax().FindStringIndex(text[span[0]:span[1]]); at != nil {
			spans[i][1] = span[0] + at[0]
		}
	}
	return maskSpans(text, mergeSpans(spans))
}

var shellSyntax = lazyRegexp("[\\s⏎;|&<>`'\"]|\\$[({]")

// startsCommand reports whether the word that follows before is where a shell expects a command's name.
func startsCommand(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before != "" && strings.ContainsAny(before[len(before)-1:], "\n`|;&(")
}

func mayBeFiles(value string) bool {
	return strings.Contains(value, "../") || strings.ContainsAny(value, "/*") && !looksRandom(value)
}

func maskVariables(text string, environ []string) string {
	if len(text) < minSecretLength {
		return text
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if len(value) >= minSecretLength && strings.Contains(text, value) && secretName().MatchString(name) {
			text = strings.ReplaceAll(text, value, mask)
		}
	}
	return text
}

// mergeSpans sorts spans, joins those that overlap, and drops the empty ones.
func mergeSpans(spans [][2]int) (merged [][2]int) {
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span[0] <= merged[last][1] {
			merged[last][1] = max(merged[last][1], span[1])
		} else if span[0] < span[1] {
			merged = append(merged, span)
		}
	}
	return merged
}

// maskSpans replaces each span with the mask. The spans must have been merged.
func maskSpans(text string, spans [][2]int) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, span := range spans {
		out.WriteString(text[done:span[0]])
		out.WriteString(mask)
		done = span[1]
	}
	out.WriteString(text[done:])
	return out.String()
}
