package glob

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Overlaps reports whether some file, which need not exist, is covered by both sets.
func (s Set) Overlaps(other Set) bool {
	for _, a := range s {
		for _, b := range other {
			if a.up == b.up && !divergeEarly(a, b) && intersect(a.namesBeside(b), b.namesBeside(a), "**", namesIntersect) {
				return true
			}
		}
	}
	return false
}

// divergeEarly settles most pairs cheaply: they differ before either has a wildcard.
func divergeEarly(a, b pattern) bool {
	for i := range min(len(a.names), len(b.names)) {
		if !isLiteral(a.names[i]) || !isLiteral(b.names[i]) {
			return false
		}
		if a.names[i] != b.names[i] {
			return true
		}
	}
	return false
}

func isLiteral(name string) bool { return !strings.ContainsAny(name, `*?[\`) }

// namesBeside returns the pattern's names, followed by ** if it may be a folder. A name with an extension
// counts as a file unless the other pattern goes through it. Otherwise README.md would overlap **/*.go.
func (p pattern) namesBeside(other pattern) []string {
	last := p.names[len(p.names)-1]
	hasExtension := strings.LastIndex(last, ".") > 0
	if hasExtension && !slices.Contains(other.names[:len(other.names)-1], last) {
		return p.names
	}
	return append(slices.Clip(p.names), "**")
}

// token matches the pattern for one character, or a star.
var token = regexp.MustCompile(`(?s)\\.|\[[!^]?\]?(?:\\.|[^\]\\])*\]|.`)

func namesIntersect(a, b string) bool {
	if isLiteral(a) {
		return doublestar.MatchUnvalidated(b, a)
	}
	if isLiteral(b) {
		return doublestar.MatchUnvalidated(a, b)
	}
	return intersect(token.FindAllString(a, -1), token.FindAllString(b, -1), "*", charactersIntersect)
}

// charactersIntersect tries the characters that either token names, and one for two that both negate.
func charactersIntersect(a, b string) bool {
	return strings.ContainsFunc(a+b+"\uffff", func(c rune) bool {
		return doublestar.MatchUnvalidated(a, string(c)) && doublestar.MatchUnvalidated(b, string(c))
	})
}

// intersect reports whether some sequence fits both a and b. A star stands for any number of items,
// and meet says whether one item fits two other elements.
func intersect(a, b []string, star string, meet func(x, y string) bool) bool {
	// Element j of row says whether a[i:] and b[j:] intersect, and of below the same for a[i+1:].
	row := make([]bool, len(b)+1)
	below := make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			hasA := i < len(a)
			hasB := j < len(b)
			switch {
			case hasA && a[i] == star || hasB && b[j] == star:
				row[j] = hasA && below[j] || hasB && row[j+1]
			case hasA && hasB:
				row[j] = below[j+1] && meet(a[i], b[j])
			default:
				row[j] = !hasA && !hasB
			}
		}
	}
	return row[0]
}
