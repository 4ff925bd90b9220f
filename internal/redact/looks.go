package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var secretWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(token|secret|passw(or)?d|passphrase|credential|authorization|cookie|bearer|` +
		`(api|access|private|license)_?key|(^|_)(key|pass|pwd|pw|pat|auth|jwt|dsn|sig|signature))s?(_|$)`)
})

// A name that ends in one of these says something about a secret, such as where it is.
var aboutSecrets = []string{"type", "method", "mode", "file", "path", "dir", "var", "name", "names", "source"}

// namesSecret reports whether a key, flag or variable is one that holds a secret.
func namesSecret(name string) bool {
	var snake strings.Builder
	previous := '_'
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			snake.WriteByte('_')
		}
		if previous = r; !unicode.IsLetter(r) {
			r = '_'
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	words := snake.String()
	last := words[strings.LastIndex(words, "_")+1:]
	return secretWords().MatchString(words) && !slices.Contains(aboutSecrets, last)
}

// looksRandom reports whether a word is more likely a token than a name, in
// which letters and digits seldom take turns.
func looksRandom(word string) bool {
	turns, previous := 0, '-'
	for _, r := range word {
		if unicode.IsDigit(r) && unicode.IsLetter(previous) || unicode.IsLetter(r) && unicode.IsDigit(previous) ||
			unicode.IsUpper(r) && unicode.IsLower(previous) {
			turns++
		}
		previous = r
	}
	return len(word) >= 16 && turns >= 5
}

// NamesSecret reports whether a header, a parameter or a key is one that holds a secret.
func NamesSecret(name string) bool { return namesSecret(name) }
