package redact

import (
	"slices"
	"strings"
	"unicode"
)

var secretWords = lazyRegexp(`(token|secret|passw(or)?d|passphrase|credential|authorization|cookie|bearer|` +
	`(api|access|private|license)_?key|(^|_)(key|pass|pwd|pw|pat|auth|jwt|dsn|sig|signature))s?(_|$)`)

// A name that ends in one of these holds a fact about a secret, such as where it is, and not the secret.
var metadataSuffixes = []string{"type", "method", "mode", "file", "path", "dir", "var", "name", "names", "source"}

// snakeCase returns a name's words in lower case, with an underscore for every character between them.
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

// IsSecretName reports whether a header, a parameter, a flag or a key with this name may hold a secret.
func IsSecretName(name string) bool {
	words := snakeCase(name)
	last := words[strings.LastIndex(words, "_")+1:]
	return secretWords().MatchString(words) && !slices.Contains(metadataSuffixes, last)
}

// kind is what a label in free text says of its value. In free text, unlike in settings, most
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

// labelHints are the substrings to search for. Every name whose kind is not harmless contains one.
var labelHints = []string{"pass", "pwd", "secret", "token", "key", "credential", "auth"}

var (
	// Before "key", these make it a secret.
	secretKeyQualifiers = []string{
		"api", "access", "private", "secret", "license", "master", "encryption", "signing", "account", "app", "admin",
	}
	// Before "key" or "token", these make it harmless.
	publicKeyQualifiers = []string{
		"public", "pub", "cache", "idempotency", "primary", "foreign", "sort", "partition", "page", "next", "gpg", "host",
	}
	// These may follow a secret's name.
	ignoredSuffixes = []string{"prod", "production", "staging", "dev", "test", "live", "value", "base"}
)

func kindOf(name string) kind {
	words := strings.FieldsFunc(snakeCase(name), func(r rune) bool { return r == '_' })
	for len(words) > 0 && slices.Contains(ignoredSuffixes, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return harmless
	}
	last := words[len(words)-1]
	before := ""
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
	case slices.Contains(publicKeyQualifiers, before), name == "PASS": // as a test's result
		return harmless
	case endsIn("token", "secret", "apikey"), isShortForm, last == "key" && slices.Contains(secretKeyQualifiers, before):
		return token
	case slices.Contains([]string{"key", "auth", "authorization", "credential", "credentials"}, last),
		before == "key" && last == "data":
		return suspect
	}
	return harmless
}

// looksRandom reports whether a word is more likely a token than a name. A name
// seldom changes between letters and digits, or from lower to upper case.
func looksRandom(word string) bool {
	changes := 0
	previous := '-'
	for _, r := range word {
		if unicode.IsDigit(r) && unicode.IsLetter(previous) || unicode.IsLetter(r) && unicode.IsDigit(previous) ||
			unicode.IsUpper(r) && unicode.IsLower(previous) {
			changes++
		}
		previous = r
	}
	return len(word) >= 16 && changes >= 5
}
