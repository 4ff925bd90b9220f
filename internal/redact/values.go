package redact

import (
	"slices"
	"strings"
	"unicode"
)

// What follows a label is as often a type, a variable or a sentence as it is a secret.

// longestValue is how much of a value is judged. All of it is masked.
const longestValue = 512

var (
	// A stand-in is a variable, a template, a path or what has been masked.
	standIn = lazy(`^(?:\$[{(]|\$[A-Za-z_]+\d*$|\$[A-Z_]{4}|\$\d$|[#%]?\{|<|%[\w(]+[%)]s?$|%\w$|\[redacted|(?:~|\.\.?)/|/(?:[a-z.][\w.-]*(?:/|$))+$|https?://|[*x.•…_-]+$|--?[a-z][a-z-]*$)`)
	// An expression reaches into something, or calls it.
	expression = lazy(`^[&*!@$-]*(?:[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|[\w.:?>-]*[(\[{<](?:.*[)\]}>"'(,]|[\w."'*&]*)$)`)
	technical  = lazy(`(?i)^(?:sha|md|aes|utf|base|argon|pbkdf|oauth|u?int|float|pkcs|rfc|[ui])-?\d+[a-z-]*\.?$`)
)

// notSecrets are the words that describe a value, or make a sentence.
var notSecrets = strings.Fields(`a an the this that of for to in on is are was be if or and with from by not no too you your see use must
	str string bytes bool boolean int number text any object true false yes none null nil undefined unknown empty optional required
	missing invalid incorrect wrong expired hidden redacted flag option password passphrase token secret key`)

func isNoSecret(word string) bool {
	return slices.Contains(notSecrets, strings.ToLower(strings.Trim(word, ".,:;!?()")))
}

func isStandIn(value string) bool { return value == "" || standIn().MatchString(value) }

// looksMadeUp reports a word that is in no dictionary.
func looksMadeUp(word string) bool {
	return len(word) >= 6 && (hasDigit(word) || strings.ContainsAny(strings.TrimRight(word, "!"), "!@#$%^&+")) && !technical().MatchString(word)
}

// valueOf finds the value that starts on a label's own line.
func (v view) valueOf(l label) (span [2]int, ok bool) {
	if span, isQuoted := v.quotedAt(l.value); isQuoted {
		value := v.text[span[0]:span[1]]
		if l.sign == "" && !l.marked {
			return span, l.takesLoose(value)
		}
		return span, l.takesQuoted(value)
	}
	line := v.lineAfter(l.value, longestValue)
	if l.sign == "|" {
		line, _, _ = strings.Cut(line, "|")
	}
	phrase := line
	for _, aside := range []string{" #", " (", "</"} {
		phrase, _, _ = strings.Cut(phrase, aside)
	}
	phrase = strings.TrimRight(phrase, filler+" \t")
	if l.takesPhrase(phrase) {
		return [2]int{l.value, l.value + len(phrase)}, true
	}
	word := line[:bareEnd(line)]
	if len(word) == longestValue {
		if !looksRandom(word) {
			return span, false
		}
		return [2]int{l.value, v.skip(l.value+len(word), isToken)}, true
	}
	word = withoutPunctuation(word)
	return [2]int{l.value, l.value + len(word)}, l.takesBare(word, line[len(word):], word == phrase)
}

// bareEnd is where a value with no quotes ends: at a space, with the string or element that it is
// in, or at the next parameter. A pattern is too slow for a line that has nothing but labels.
func bareEnd(line string) int {
	for at := range len(line) {
		rest := line[at+1:]
		var ends bool
		switch line[at] {
		case '"', '\'', '`':
			ends = rest == "" || isSpace(rest[0]) || strings.IndexByte(",;:)]}>", rest[0]) >= 0
		case '&', ';', ',':
			ends = startsParameter(rest)
		case '<':
			ends = strings.HasPrefix(rest, "/")
		default:
			ends = isSpace(line[at])
		}
		if ends {
			return at
		}
	}
	return len(line)
}

func startsParameter(text string) bool {
	end := view{text: text}.skip(0, func(c byte) bool { return isName(c) || c == '.' })
	return end > 1 && isLetter(text[0]) && end+1 < len(text) && text[end] == '=' && text[end+1] != '='
}

// withoutPunctuation drops from a word's end what belongs to the code or the sentence around it.
func withoutPunctuation(word string) string {
	word = strings.TrimRight(word, ",;")
	for _, pair := range []string{"()", "[]", "{}"} {
		if !strings.Contains(word, pair[:1]) {
			word = strings.TrimRight(word, pair[1:])
		}
	}
	return word
}

// quotedAt returns what is inside the quotes, or the bold, that open at a place. Quotes
// that are escaped more deeply than those are part of it.
func (v view) quotedAt(at int) (span [2]int, ok bool) {
	start := v.skip(at, func(c byte) bool { return c == filler[0] })
	rest := v.text[start:min(start+longestKey, len(v.text))]
	for _, quote := range []string{`"`, "'", "`", "**", "“"} {
		if !strings.HasPrefix(rest, quote) {
			continue
		}
		inside, _, _ := strings.Cut(rest[len(quote):], "\n")
		closer := v.text[at:start] + strings.Replace(quote, "“", "”", 1)
		for end := range places(inside, closer) {
			if !strings.HasSuffix(inside[:end], filler) {
				return [2]int{start + len(quote), start + len(quote) + end}, true
			}
		}
	}
	return span, false
}

func (l label) takesQuoted(value string) bool {
	words := strings.Fields(value)
	switch {
	case isStandIn(value) || isNoSecret(value) || len(words) == 0:
		return false
	case len(words) > 1: // unless it is a form's caption, or the code between two strings
		isCaption := kindOf(words[len(words)-1]) != harmless || isUpper(value[0]) && slices.ContainsFunc(words, isNoSecret)
		return l.kind == password && !isCaption && !strings.ContainsAny(value[:1], " ,)")
	case l.kind == suspect:
		return isKey(value)
	}
	return len(value) >= 6 || l.kind == password && len(value) >= 3
}

// isKey reports a word that is random, and is no id or digest.
func isKey(word string) bool {
	isHex := strings.Trim(strings.ToLower(word), "0123456789abcdef-") == ""
	return looksRandom(word) && hasDigit(word) && !isHex && !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII || !isToken(byte(r)) })
}

// takesPhrase reports several words that are one password.
func (l label) takesPhrase(phrase string) bool {
	if l.kind != password || !l.marked && (l.sign != ":" || !l.startsLine(0)) || l.sign == "" {
		return false
	}
	words := strings.Fields(phrase)
	isCode := strings.ContainsAny(phrase, "(){}[]=;|\"`") || strings.HasSuffix(phrase, ",")
	return len(words) > 1 && !isCode && !isStandIn(words[0]) && !slices.ContainsFunc(words, isNoSecret)
}

// takesLoose is for a word that merely follows a name, with no sign between them.
func (l label) takesLoose(word string) bool {
	isFlag := strings.HasPrefix(l.name, "-")
	switch {
	case isStandIn(word) || strings.Contains(word, " ") || expression().MatchString(word):
		return false
	case l.kind == password && (isFlag || strings.EqualFold(l.name, "password")), l.kind == token && isFlag:
		return looksMadeUp(word)
	}
	return l.kind == token && looksRandom(word) && hasDigit(word)
}

// takesBare judges a word with no quotes. rest is its line after it, and alone says that only a comment is there.
func (l label) takesBare(word, rest string, alone bool) bool {
	isVariable := l.tight && l.name == strings.ToUpper(l.name)
	inCode := rest != "" && strings.ContainsAny(rest[:1], ",)")
	switch {
	case isStandIn(word) || isNoSecret(word):
		return false
	case l.kind == suspect:
		return l.sign != "" && isKey(word) && !expression().MatchString(word)
	case isVariable, l.marked && alone:
		return len(word) >= 6 || l.kind == password && len(word) >= 3
	case l.sign == "":
		return l.takesLoose(word)
	case l.sign == ":=", l.sign == "=" && !l.tight && strings.ContainsAny(word[:1], "([/"):
		return false
	case expression().MatchString(word) && (!hasDigit(word) || !l.startsLine(0) || l.sign != ":"):
		return false
	case looksMadeUp(word):
		return true
	case l.tight:
		return len(word) >= 6 && !inCode
	case l.kind != password || !alone || len(word) < 4:
		return false
	}
	// A variable's name has parts, and a sentence has more before it.
	isVariableName := strings.Contains(snakeCase(word), "_") && (l.sign == "=" || kindOf(word) != harmless)
	return l.sign != "is" && l.sign != "was" && l.startsLine(2) && !isVariableName
}
