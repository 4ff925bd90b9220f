package redact

import (
	"slices"
	"strings"
	"unicode"
)

var secretWords = lazy(`(token|secret|passw(or)?d|passphrase|credential|authorization|cookie|bearer|` +
	`(api|access|private|license)_?key|(^|_)(key|pass|pwd|pw|pat|auth|jwt|dsn|sig|signature))s?(_|$)`)

// A name that ends in one of these says something about a secret, such as where it is.
var aboutSecrets = []string{"type", "method", "mode", "file", "path", "dir", "var", "name", "names", "source"}

// snakeCase gives a name's words in lower case, with an underscore for all that is between them.
func snakeCase(name string) string {
	var snake strings.Builder
	previous := '_'
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			snake.WriteByte('_')
		}
		if !unicode.IsLetter(r) {
			r = '_'
		}
		previous = r
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// NamesSecret reports whether a header, a parameter, a flag or a key is one that may hold a secret.
func NamesSecret(name string) bool {
	words := snakeCase(name)
	last := words[strings.LastIndex(words, "_")+1:]
	return secretWords().MatchString(words) && !slices.Contains(aboutSecrets, last)
}

// kind is what a label in free text says of its value. There, unlike in settings, most
// of what is called a key or a token is harmless.
type kind int

const (
	harmless kind = iota
	// A suspect is a secret if it looks random.
	suspect
	// A token is one word, and a password can be anything.
	token
	password
)

// labelHints has a part of each name whose kind is not harmless.
var labelHints = []string{"pass", "pwd", "secret", "token", "key", "credential", "auth"}

var (
	secretKeys = []string{"api", "access", "private", "secret", "license", "master", "encryption", "signing", "account", "app", "admin"}
	// These make a key, or a token, one that is no secret.
	openKeys = []string{"public", "pub", "cache", "idempotency", "primary", "foreign", "sort", "partition", "page", "next", "gpg", "host"}
	// These may follow a secret's name.
	stages = []string{"prod", "production", "staging", "dev", "test", "live", "value", "base"}
)

func kindOf(name string) kind {
	words := strings.FieldsFunc(snakeCase(name), func(r rune) bool { return r == '_' })
	for len(words) > 0 && slices.Contains(stages, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return harmless
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(last, end) })
	}
	isShortForm := last == "pass" || last == "pwd"
	switch {
	case endsIn("password", "passwd", "passphrase", "passcode"), isShortForm && before != "" && name == strings.ToUpper(name):
		return password
	case slices.Contains(openKeys, before), name == "PASS": // as a test's outcome
		return harmless
	case endsIn("token", "secret", "apikey"), isShortForm, last == "key" && slices.Contains(secretKeys, before):
		return token
	case slices.Contains([]string{"key", "auth", "authorization", "credential", "credentials"}, last), before == "key" && last == "data":
		return suspect
	}
	return harmless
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
