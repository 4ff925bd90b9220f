// Package glob matches the file patterns of a task's `files` and of `tests.paths`.
//
// Patterns and paths have forward slashes, and are relative to the project's folder: a file above it
// starts with "../". As in a shell, * stays within one name, ** crosses folders and {a,b} is either.
// A pattern that matches a folder covers everything in it. Brackets are a class of characters, and
// also stand for themselves, as in app/[id]/page.tsx.
package glob

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// Set is a list of patterns, prepared for repeated use. Its zero value matches nothing.
type Set []pattern

// pattern is one reading of what was written. It has no alternatives.
type pattern struct {
	// up counts the leading "../", which no wildcard matches. text is the rest, and names its parts.
	up    int
	text  string
	names []string
}

// Compile prepares patterns. One that Validate refuses may match nothing.
func Compile(patterns []string) (set Set) {
	for _, written := range patterns {
		for _, text := range expandBraces(written) {
			if doublestar.ValidatePattern(text) {
				set = append(set, newPattern(text))
			}
			if strings.Contains(text, "[") {
				set = append(set, newPattern(escape(text, "[]")))
			}
		}
	}
	return set
}

func newPattern(text string) pattern {
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	up, text := cutParents(path.Clean(text))
	if text == "" || text == "." {
		text = "**"
	}
	return pattern{up: up, text: text, names: strings.Split(text, "/")}
}

// cutParents counts and removes the leading ".." of a clean path.
func cutParents(name string) (up int, rest string) {
	for name == ".." || strings.HasPrefix(name, "../") {
		name = strings.TrimPrefix(name[len(".."):], "/")
		up++
	}
	return up, name
}

// Match reports whether one of the patterns covers the file.
func (s Set) Match(file string) bool {
	up, file := cutParents(path.Clean(file))
	return slices.ContainsFunc(s, func(p pattern) bool {
		return p.up == up && (doublestar.MatchUnvalidated(p.text, file) || doublestar.MatchUnvalidated(p.text+"/**", file))
	})
}

// Validate says what is wrong with a pattern, and how to mend it.
func Validate(pattern string) error {
	readings := expandBraces(pattern)
	switch {
	case strings.TrimSpace(pattern) == "":
		return fmt.Errorf("%q is an empty pattern; remove it", pattern)
	case strings.ContainsFunc(pattern, unicode.IsControl):
		return fmt.Errorf("%q holds a line break or another control character; give each pattern by itself", pattern)
	case strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "~/"):
		return fmt.Errorf("%q is an absolute path; write it from the project's folder, like src/**", pattern)
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf(`%q would leave files out, which patterns cannot; name those that count, or write \! if a name starts that way`, pattern)
	case !doublestar.ValidatePattern(pattern) && !doublestar.ValidatePattern(escape(pattern, "[]")) || !areBracketsPaired(pattern):
		return fmt.Errorf(`%q has a bracket, a brace or a \ that is not closed; put \ before a character that stands for itself`, pattern)
	case len(readings) > maxAlternatives:
		return fmt.Errorf("%q has more than %d alternatives; use * for some", pattern, maxAlternatives)
	}
	return nil
}

func areBracketsPaired(pattern string) bool {
	depth := 0
	for _, c := range unescaped(pattern) {
		switch c {
		case '[':
			depth++
		case ']':
			depth = max(depth-1, 0)
		}
	}
	return depth == 0
}
