package task

import (
	"regexp"
	"strings"
	"sync"
)

// A verdict opens a line. "Pass the flag" and "Changes look good" are none.
var verdicts = sync.OnceValue(func() map[string]*regexp.Regexp {
	const opening, closing = `(?i:^[*_#` + "`" + `]*\s*(?:verdict[*_]*:?[*_]*\s*)?[*_` + "`" + `]*`, `[*_` + "`" + `]*\s*(?:$|[:.,;!—–-]))`
	return map[string]*regexp.Regexp{
		wordPass:    regexp.MustCompile(opening + `pass` + closing),
		wordChanges: regexp.MustCompile(opening + `changes(?: requested| needed| required)?` + closing + `|^changes `),
	}
})

// verdictOf reads a review's first and last lines, since those between may quote code.
func verdictOf(reply string) string {
	reply = strings.TrimSpace(reply)
	first, _, _ := strings.Cut(reply, "\n")
	last := reply[strings.LastIndexByte(reply, '\n')+1:]
	for _, word := range []string{wordChanges, wordPass} {
		if verdicts()[word].MatchString(first) || verdicts()[word].MatchString(last) {
			return word
		}
	}
	return ""
}
