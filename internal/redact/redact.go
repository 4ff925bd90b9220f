// Package redact takes secrets out of text that is about to be logged or shown.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const mask = "[redacted]"

// shortest is the length below which a value is more likely a switch than a secret.
const shortest = 8

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(key|token|secret|passw(or)?d|credentials?)(_|$)`)
	})
	// In each shape, the groups are what stays. None masks shell syntax, which a
	// person who approves a command has to see.
	secretShapes = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`()\b(?:sk-|gh[pousr]_|github_pat_|xox[abprs]-|AIza|AKIA)[\w-]{12,}`),
			regexp.MustCompile(`(?i)(\b(?:bearer|basic) )[\w.~+/=-]{16,}`),
			regexp.MustCompile(`(?i)((?:api[_-]?key|token|secret|password)["']?(?:=|: ?["'])["']?)[\w.~+/=-]{6,}`),
			regexp.MustCompile(`(://[\w.%-]+:)[\w.~+=%!*-]+(@)`),
		}
	})
)

// shapeHints has a word that each of secretShapes needs, in lower case.
var shapeHints = []string{"sk-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "xox", "aiza", "akia",
	"bearer ", "basic ", "key", "token", "secret", "password", "://"}

// Spans returns the start and end of all that looks like a credential, in the order
// of their starts. It is fit for long texts: most lines are spared the slow patterns.
func Spans(text string) (spans [][2]int) {
	offset := 0
	for line := range strings.Lines(text) {
		lower := strings.ToLower(line)
		if slices.ContainsFunc(shapeHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			for _, shape := range secretShapes() {
				for _, at := range shape.FindAllStringSubmatchIndex(line, -1) {
					end := at[1]
					if len(at) > 4 {
						end = at[4]
					}
					spans = append(spans, [2]int{offset + at[3], offset + end})
				}
			}
		}
		offset += len(line)
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	return spans
}

// Text masks what looks like a credential, and the value of every variable in
// environ whose name says that it is one.
func Text(text string, environ []string) string {
	if len(text) < shortest {
		return text
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if len(value) >= shortest && strings.Contains(text, value) && secretName().MatchString(name) {
			text = strings.ReplaceAll(text, value, mask)
		}
	}
	for _, shape := range secretShapes() {
		text = shape.ReplaceAllString(text, "${1}"+mask+"${2}")
	}
	return text
}
