package permit

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// unknownWord stands for a word that only the shell can expand, and that may
// become any number of words. Allows refuses a line that contains this character.
const unknownWord = "\x00"

// quotedEscape matches the backslashes that a shell removes between double quotes.
var quotedEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\\\\[$`\"\\\\\n]") })

// callWords returns a command's NAME=VALUE assignments and then its words, without their quotes.
func callWords(call *syntax.CallExpr) []string {
	var words []string
	for _, assign := range call.Assigns {
		if assign.Value == nil || assign.Append || assign.Index != nil {
			return []string{unknownWord}
		}
		words = append(words, assign.Name.Value+"="+literal(assign.Value.Parts, false))
	}
	for _, word := range call.Args {
		words = append(words, literal(word.Parts, false))
	}
	return words
}

// literal returns a word without its quotes, or unknownWord if the shell would expand any of it.
func literal(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		piece := unknownWord
		switch part := part.(type) {
		case *syntax.Lit:
			if quoted || !strings.ContainsAny(part.Value, `\*?[{~$`) {
				piece = part.Value
			}
		case *syntax.SglQuoted:
			if !part.Dollar {
				piece = part.Value
			}
		case *syntax.DblQuoted:
			if !part.Dollar {
				piece = literal(part.Parts, true)
			}
		}
		if piece == unknownWord || quoted && quotedEscape().MatchString(piece) {
			return unknownWord
		}
		text.WriteString(piece)
	}
	return text.String()
}
