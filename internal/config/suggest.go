package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// findChoice returns the choice that equals word, or else the only one that differs from
// it in letter case alone.
func findChoice[T ~string](word string, choices []T) (choice T, ok bool) {
	if slices.Contains(choices, T(word)) {
		return T(word), true
	}
	for _, c := range choices {
		if strings.EqualFold(word, string(c)) {
			if ok && c != choice {
				return "", false
			}
			choice = c
			ok = true
		}
	}
	return choice, ok
}

// closestChoice returns the choice that word is probably a typo for, or "".
func closestChoice[T ~string](word string, choices []T) (best T) {
	// Swapping two letters counts as two edits.
	limit := min(max(len(word)/2, 1), max(len(word)/4, 2))
	word = strings.ToLower(word)
	for _, c := range choices {
		choice := strings.ToLower(string(c))
		edits := levenshtein.ComputeDistance(word, choice)
		// The first letter is seldom the wrong one, so it settles a tie.
		sameStart := word != "" && strings.HasPrefix(choice, word[:1])
		if edits < limit || edits == limit && (best == "" || sameStart) {
			best = c
			limit = edits
		}
	}
	return best
}

// suggest says what to write in place of word.
func suggest[T ~string](word string, choices []T) string {
	if best := closestChoice(word, choices); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	const maxShown = 16
	var shown []string
	for _, c := range choices {
		if len(shown) == maxShown {
			shown = append(shown, "…")
			break
		}
		if !slices.Contains(shown, string(c)) {
			shown = append(shown, string(c))
		}
	}
	if len(shown) == 0 {
		return "there is none yet, so add it first"
	}
	return "use one of: " + strings.Join(shown, ", ")
}
