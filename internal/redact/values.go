package redact

import (
	"slices"
	"strings"
	"unicode"
)

// What follows a label is as often a type, a variable or a sentence as it is a secret.
// This file finds the value after a label, and decides which it is.

// maxValueLength is how much of a value is examined. All of it is masked.
const maxValueLength = 512

var (
	// A placeholder is a variable, a template, a path or text that is masked already.
	placeholderPattern = lazyRegexp(`^(?:\$[{(]|\$[A-Za-z_]+\d*$|\$[A-Z_]{4}|\$\d$|[#%]?\{|<|%[\w(]+[%)]s?$|%\w$|\[redacted|` +
		`(?:~|\.\.?)/|/(?:[a-z.][\w.-]*(?:/|$))+$|https?://|[*x.•…_-]+$|--?[a-z][a-z-]*$)`)
	// An expression is code that selects a field, indexes or calls something.
	expressionPattern = lazyRegexp(`^[&*!@$-]*(?:[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|` +
		`[\w.:?>-]*[(\[{<](?:.*[)\]}>"'(,]|[\w."'*&]*)$)`)
	technicalTermPattern = lazyRegexp(`(?i)^(?:sha|md|aes|utf|base|argon|pbkdf|oauth|u?int|float|pkcs|rfc|[ui])-?\d+[a-z-]*\.?$`)
)

// commonWords are the words that describe a value, or belong to a sentence.
var commonWords = strings.Fields(`a an the this that of for to in on is are was be if or and with from by not no too
	you your see use must str string bytes bool boolean int number text any object true false yes none null nil
	undefined unknown empty optional required missing invalid incorrect wrong expired hidden redacted flag option
	password passphrase token secret key`)

func isCommonWord(word string) bool {
	return slices.Contains(commonWords, strings.ToLower(strings.Trim(word, ".,:;!?()")))
}

func isPlaceholder(value string) bool { return value == "" || placeholderPattern().MatchString(value) }

// looksLikePassword reports whether a word has a digit or a symbol, and is not a technical term such as sha256.
func looksLikePassword(word string) bool {
	if len(word) < 6 {
		return false
	}
	hasSymbol := strings.ContainsAny(strings.TrimRight(word, "!"), "!@#$%^&+")
	return (hasDigit(word) || hasSymbol) && !technicalTermPattern().MatchString(word)
}

// valueOf returns the value that starts on a label's own line, and whether it is a secret.
func (s scanner) valueOf(l label) (span [2]int, ok bool) {
	if span, isQuoted := s.quotedAt(l.valueStart); isQuoted {
		value := s.text[span[0]:span[1]]
		if l.separator == "" && !l.hasMarkup {
			return span, l.isSecretAdjacent(value)
		}
		return span, l.isSecretQuoted(value)
	}
	line := s.lineAfter(l.valueStart, maxValueLength)
	if l.separator == "|" {
		line, _, _ = strings.Cut(line, "|")
	}
	phrase := line
	for _, aside := range []string{" #", " (", "</"} {
		phrase, _, _ = strings.Cut(phrase, aside)
	}
	phrase = strings.TrimRight(phrase, filler+" \t")
	if l.isSecretPhrase(phrase) {
		return [2]int{l.valueStart, l.valueStart + len(phrase)}, true
	}
	word := line[:unquotedEnd(line)]
	if len(word) == maxValueLength {
		if !looksRandom(word) {
			return span, false
		}
		return [2]int{l.valueStart, s.skip(l.valueStart+len(word), isTokenByte)}, true
	}
	word = trimPunctuation(word)
	return [2]int{l.valueStart, l.valueStart + len(word)}, l.isSecretUnquoted(word, line[len(word):], word == phrase)
}

// unquotedEnd returns where an unquoted value ends: at a space, at the end of the string or element
// around it, or at the next parameter. A regexp is too slow for a line that has nothing but labels.
func unquotedEnd(line string) int {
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
	end := scanner{text: text}.skip(0, func(c byte) bool { return isNameByte(c) || c == '.' })
	return end > 1 && isLetter(text[0]) && end+1 < len(text) && text[end] == '=' && text[end+1] != '='
}

// trimPunctuation drops from a word's end what belongs to the code or the sentence around it.
func trimPunctuation(word string) string {
	word = strings.TrimRight(word, ",;")
	for _, pair := range []string{"()", "[]", "{}"} {
		if !strings.Contains(word, pair[:1]) {
			word = strings.TrimRight(word, pair[1:])
		}
	}
	return word
}

// quotedAt returns the span inside the quotes, or the Markdown bold, that open at an offset.
// Quotes that are escaped more deeply than the opening one are part of the span.
func (s scanner) quotedAt(at int) (span [2]int, ok bool) {
	start := s.skip(at, func(c byte) bool { return c == filler[0] })
	rest := s.text[start:min(start+maxKeyLength, len(s.text))]
	for _, quote := range []string{`"`, "'", "`", "**", "“"} {
		if !strings.HasPrefix(rest, quote) {
			continue
		}
		inside, _, _ := strings.Cut(rest[len(quote):], "\n")
		closer := s.text[at:start] + strings.Replace(quote, "“", "”", 1)
		for end := range indexes(inside, closer) {
			if !strings.HasSuffix(inside[:end], filler) {
				return [2]int{start + len(quote), start + len(quote) + end}, true
			}
		}
	}
	return span, false
}

// isSecretQuoted reports whether a quoted value after the label is a secret.
func (l label) isSecretQuoted(value string) bool {
	words := strings.Fields(value)
	switch {
	case isPlaceholder(value) || isCommonWord(value) || len(words) == 0:
		return false
	case len(words) > 1: // unless it is a form's caption, or the code between two strings
		isCaption := kindOf(words[len(words)-1]) != harmless || isUpper(value[0]) && slices.ContainsFunc(words, isCommonWord)
		return l.kind == password && !isCaption && !strings.ContainsAny(value[:1], " ,)")
	case l.kind == suspect:
		return isKey(value)
	}
	return len(value) >= 6 || l.kind == password && len(value) >= 3
}

// isKey reports whether a word looks random, and is not an id or a digest.
func isKey(word string) bool {
	isHex := strings.Trim(strings.ToLower(word), "0123456789abcdef-") == ""
	isForeign := func(r rune) bool { return r > unicode.MaxASCII || !isTokenByte(byte(r)) }
	return looksRandom(word) && hasDigit(word) && !isHex && !strings.ContainsFunc(word, isForeign)
}

// isSecretPhrase reports whether several unquoted words after the label are one password.
func (l label) isSecretPhrase(phrase string) bool {
	if l.kind != password || l.separator == "" {
		return false
	}
	isField := l.hasMarkup || l.separator == ":" && l.startsLine(0)
	if !isField {
		return false
	}
	words := strings.Fields(phrase)
	isCode := strings.ContainsAny(phrase, "(){}[]=;|\"`") || strings.HasSuffix(phrase, ",")
	return len(words) > 1 && !isCode && !isPlaceholder(words[0]) && !slices.ContainsFunc(words, isCommonWord)
}

// isSecretAdjacent reports whether a word that follows the label with no separator is a secret.
func (l label) isSecretAdjacent(word string) bool {
	isFlag := strings.HasPrefix(l.name, "-")
	switch {
	case isPlaceholder(word) || strings.Contains(word, " ") || expressionPattern().MatchString(word):
		return false
	case l.kind == password && (isFlag || strings.EqualFold(l.name, "password")), l.kind == token && isFlag:
		return looksLikePassword(word)
	}
	return l.kind == token && looksRandom(word) && hasDigit(word)
}

// isSecretUnquoted reports whether an unquoted word after the label is a secret. rest is the line
// after the word, and isAlone means that it holds a comment at most.
func (l label) isSecretUnquoted(word, rest string, isAlone bool) bool {
	isVariable := l.isTight && l.name == strings.ToUpper(l.name)
	inCode := rest != "" && strings.ContainsAny(rest[:1], ",)")
	switch {
	case isPlaceholder(word) || isCommonWord(word):
		return false
	case l.kind == suspect:
		return l.separator != "" && isKey(word) && !expressionPattern().MatchString(word)
	case isVariable, l.hasMarkup && isAlone:
		return len(word) >= 6 || l.kind == password && len(word) >= 3
	case l.separator == "":
		return l.isSecretAdjacent(word)
	case l.separator == ":=", l.separator == "=" && !l.isTight && strings.ContainsAny(word[:1], "([/"):
		return false
	case expressionPattern().MatchString(word) && (!hasDigit(word) || !l.startsLine(0) || l.separator != ":"):
		return false
	case looksLikePassword(word):
		return true
	case l.isTight:
		return len(word) >= 6 && !inCode
	case l.kind != password || !isAlone || len(word) < 4:
		return false
	}
	// What is left is a plain word. It is no password if it has parts, as a variable's name does, or ends a sentence.
	isVariableName := strings.Contains(snakeCase(word), "_") && (l.separator == "=" || kindOf(word) != harmless)
	return l.separator != "is" && l.separator != "was" && l.startsLine(2) && !isVariableName
}
