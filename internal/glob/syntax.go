package glob

import (
	"iter"
	"strings"
)

// maxAlternatives bounds what the braces of one pattern expand to.
const maxAlternatives = 256

// Split cuts a list such as "src/{a,b}.go, docs" at the commas that are outside braces.
func Split(list string) []string {
	patterns := splitAtCommas(list)
	for i := range patterns {
		patterns[i] = strings.TrimSpace(patterns[i])
	}
	return patterns
}

func splitAtCommas(text string) (parts []string) {
	start := 0
	depth := 0
	for i, c := range unescaped(text) {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && depth == 0:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}

// expandBraces returns a pattern for each alternative. It stops soon after maxAlternatives.
// As in a shell, braces without a comma stand for themselves.
func expandBraces(text string) (expanded []string) {
	var opened []int
	for i, c := range unescaped(text) {
		if c == '{' {
			opened = append(opened, i)
		}
		if c != '}' || len(opened) == 0 {
			continue
		}
		start := opened[len(opened)-1]
		opened = opened[:len(opened)-1]
		choices := splitAtCommas(text[start+1 : i])
		if len(choices) == 1 {
			continue
		}
		for _, choice := range choices {
			expanded = append(expanded, expandBraces(text[:start]+strings.TrimSpace(choice)+text[i+1:])...)
			if len(expanded) > maxAlternatives {
				break
			}
		}
		return expanded
	}
	return []string{escape(text, "{}")}
}

// escape makes each of the characters stand for itself.
func escape(text, characters string) string {
	var escaped strings.Builder
	start := 0
	for i, c := range unescaped(text) {
		if strings.ContainsRune(characters, c) {
			escaped.WriteString(text[start:i] + `\`)
			start = i
		}
	}
	return escaped.String() + text[start:]
}

// unescaped yields the characters that no backslash protects, with their offsets.
func unescaped(text string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		isEscaped := false
		for i, c := range text {
			if !isEscaped && c != '\\' && !yield(i, c) {
				return
			}
			isEscaped = !isEscaped && c == '\\'
		}
	}
}
