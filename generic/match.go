package generic

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"crux/pkg/types"
)

// Match is a line of a screen, with the patterns that match it. `crux try` prints these.
type Match struct {
	Text string
	// Patterns holds the names of the patterns that match, such as "busy_pattern". Which of them
	// decides the state depends on where the line is: see Read.
	Patterns []string
	// Typed means that the line is the prompt with text after it: an echo or a draft. No pattern is
	// tried on that text.
	Typed bool
}

// Matches returns the lines of a screen that are not empty.
func (p *Plugin) Matches(screen types.Screen) (matches []Match) {
	others := []struct {
		key     string
		pattern *regexp.Regexp
	}{
		{"blocked_pattern", p.blocked}, {"busy_pattern", p.busy}, {"rate_limit_pattern", p.limit},
		{"unreachable_pattern", p.unreachable}, {"error_pattern", p.failure},
	}
	for _, l := range unwrap(screen, p.linesOf(screen)) {
		match := Match{Text: l.text}
		if input, ok := p.cutPrompt(l.text, !l.hasCursor); ok {
			match.Patterns = []string{"ready_pattern"}
			match.Typed = input != ""
		}
		for _, other := range others {
			if other.pattern != nil && !match.Typed && matchesLine(other.pattern, l.text) {
				match.Patterns = append(match.Patterns, other.key)
			}
		}
		matches = append(matches, match)
	}
	return matches
}

// Suggestion is a guess at a screen's prompt, and the settings that would match it.
type Suggestion struct {
	Line         string
	ReadyPattern string
	ReadyLines   int
	// Current is the ready_pattern that the plugin has now.
	Current string
	// AtCursor means that the cursor is on the line, as it is on a real prompt.
	AtCursor bool
}

// Suggest takes the cursor's line for the prompt, or else the last one. It
// reports false for a blank screen.
func (p *Plugin) Suggest(screen types.Screen) (Suggestion, bool) {
	lines := p.linesOf(screen)
	if len(lines) == 0 {
		return Suggestion{}, false
	}
	at := slices.IndexFunc(lines, func(l line) bool { return l.hasCursor })
	if at < 0 {
		at = len(lines) - 1
	}
	return Suggestion{
		Line: lines[at].text, ReadyPattern: patternFor(lines[at].text), ReadyLines: len(lines) - at,
		Current: p.spec.ReadyPattern, AtCursor: lines[at].hasCursor,
	}, true
}

// patternFor returns a pattern that matches the text with any numbers, since prompts can count
// turns or show the time.
func patternFor(text string) string {
	var pattern strings.Builder
	for _, r := range regexp.MustCompile(`\d+`).ReplaceAllLiteralString(regexp.QuoteMeta(text), `\d+`) {
		if unicode.IsPrint(r) {
			pattern.WriteRune(r)
		} else {
			fmt.Fprintf(&pattern, `\x{%x}`, r)
		}
	}
	return "^" + pattern.String() + "$"
}
