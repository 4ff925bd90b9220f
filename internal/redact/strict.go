package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Strict masks secrets in an agent's settings. Unlike Text, it would rather hide
// something harmless than show a secret. The zero value is ready to use.
type Strict struct {
	// known holds the values to mask wherever they appear, longest first.
	known []string
}

// maxLineLength bounds the time that the patterns take.
const maxLineLength = 4096

const (
	quotedSyntax = `"(?:[^"\\]|\\.)*"?|'[^']*'?`
	valueSyntax  = `(?:` + quotedSyntax + `|\S+)`
)

var (
	// A JSON object in a line can hold anything under any name.
	objectPattern = lazyRegexp(`(?s)\{\s*\\?["'].*`)
	// A header's value runs to the next flag. The groups are what stays.
	headerPattern = lazyRegexp(`(?s)((?:^|\s)(?:-H|--headers?)[ =]?["']?[\w-]+["']?\s*[:= ]\s*|` +
		`(?i:authorization|cookie)["']?\s*:\s*).*?(\s--?[a-zA-Z]|$)`)
	envFlagPattern = lazyRegexp(`((?:^|\s)(?:(?:-e|--env)[ =]["']?[\w.-]+=|(?:-u|--user)[ =]["']?[\w.@-]+:))` + valueSyntax)
	loginPattern   = lazyRegexp(`(\w:)[^\s/@]+(@\w)`)
	urlPattern     = lazyRegexp(`[a-zA-Z][\w+.-]*://\S+`)
	flagPattern    = lazyRegexp(`(?:^|\s)(--?[a-zA-Z][\w.-]*|(?i:bearer))(\s+)(?:` + quotedSyntax + `|-?[^\s-]\S*)`)
	pairPattern    = lazyRegexp(`([\w.-]+)["']?(` + typedAssignment + `|\s*=\s*|:(?:\*+\s|__\s|</\w+>)?\s*)` + valueSyntax)
	// An absolute path is matched whole, to be left as it is.
	longWordPattern = lazyRegexp(`(?:^|\s)/[\w.-]+/\S*|[\w+=-]{16,}`)
	quotedPattern   = lazyRegexp(`".*"|".*|\B'.*'`)
)

// Learn makes s mask the value of a variable wherever it appears, if its name
// says that it is a secret.
func (s *Strict) Learn(name, value string) {
	isPath := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~")
	if !isPath && IsSecretName(name) {
		s.remember(value)
	}
}

func (s *Strict) remember(secret string) {
	at, found := slices.BinarySearchFunc(s.known, secret, func(a, b string) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return strings.Compare(a, b)
	})
	if !found && len(secret) >= minSecretLength {
		s.known = slices.Insert(s.known, at, secret)
	}
}

// Name masks only what is surely a secret. It is for names, ids and paths.
func (s *Strict) Name(text string) string { return Mask(s.maskKnown(text)) }

func (s *Strict) maskKnown(text string) string {
	for _, secret := range s.known {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// Document masks a text of many lines, in which a label on one line may mark a secret on another.
func (s *Strict) Document(text string) string {
	var shown strings.Builder
	for line := range strings.Lines(s.Name(text)) {
		body := strings.TrimRight(line, "\r\n")
		shown.WriteString(maskSuspects(body) + line[len(body):])
	}
	return shown.String()
}

// Line masks free text or a command line.
func (s *Strict) Line(text string) string { return maskSuspects(s.Name(text)) }

// maskSuspects masks what may be a secret, in a line whose sure secrets are masked already.
func maskSuspects(text string) string {
	if len(text) > maxLineLength {
		// Cut between words, since half of a URL or a token is not recognised.
		text = text[:strings.LastIndex(text[:maxLineLength], " ")+1] + "…"
	}
	text = objectPattern().ReplaceAllString(text, mask)
	text = headerPattern().ReplaceAllString(text, "${1}"+mask+"${2}")
	text = urlPattern().ReplaceAllStringFunc(text, maskURL)
	text = maskValues(loginPattern().ReplaceAllString(text, "${1}"+mask+"${2}"))
	return longWordPattern().ReplaceAllStringFunc(text, func(word string) string {
		if looksRandom(word) && !strings.Contains(word, "/") {
			return mask
		}
		return word
	})
}

// maskValues masks what follows a secret's name. All are found before any is masked,
// since one's value may be the next one's name, as in `--token Bearer X`.
func maskValues(text string) string {
	spans := slices.Concat(
		valueSpans(flagPattern(), text, func(name, _ string) bool { return IsSecretName(name) }),
		valueSpans(envFlagPattern(), text, func(_, _ string) bool { return true }),
		valueSpans(pairPattern(), text, func(name, separator string) bool {
			isVariable := separator == "=" && name[0] != '-' && name == strings.ToUpper(name)
			return isVariable || IsSecretName(name)
		}))
	return maskSpans(text, mergeSpans(spans))
}

// valueSpans returns where the secret values are. The pattern's groups are the name and,
// if there is one, the separator between it and the value.
func valueSpans(pattern *regexp.Regexp, text string, isSecret func(name, separator string) bool) (spans [][2]int) {
	for from := 0; ; {
		rest := text[from:]
		at := pattern.FindStringSubmatchIndex(rest)
		if at == nil {
			return spans
		}
		head := at[len(at)-1]
		name := rest[at[2]:at[3]]
		separator := rest[at[3]:head]
		// The colon of a scheme, a port or an image's tag does not introduce a value.
		isAddress := separator == ":" && (strings.HasSuffix(rest[:at[2]], "/") || strings.HasPrefix(rest[head:], "//"))
		if !isAddress && isSecret(name, separator) {
			spans = append(spans, [2]int{from + head, from + at[1]})
		}
		from += head // the value may hold another pair
	}
}

// Error masks a message that may quote the file that a parser failed on.
func (s *Strict) Error(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return s.Line(quotedPattern().ReplaceAllString(first, mask))
}

// Args masks a program's arguments, where a secret may hold spaces and quotes.
func (s *Strict) Args(args []string) []string {
	masked := make([]string, len(args))
	flag := ""
	for i, arg := range args {
		name, rest, joined := strings.Cut(arg, "=")
		if joined && isFlag(name) && !IsSecretName(flag) {
			masked[i] = name + "=" + s.maskArgument(name, rest)
			flag = ""
			continue
		}
		masked[i] = s.maskArgument(flag, arg)
		switch {
		case isFlag(arg):
			flag = arg
		case slices.Contains(headerFlags, flag) && !strings.ContainsAny(arg, ":="):
			flag = "--secret" // some programs take a header's name and value apart
		default:
			flag = ""
		}
	}
	return masked
}

var headerFlags = []string{"-H", "--header", "--headers"}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, " :=") }

// maskArgument masks the value of a flag, or a positional argument if flag is "".
func (s *Strict) maskArgument(flag, arg string) string {
	if IsSecretName(flag) && !strings.HasPrefix(arg, "--") {
		return mask
	}
	at := strings.IndexAny(arg, "=:")
	if at < 0 || strings.Contains(arg[:at], " ") || strings.HasPrefix(arg[at:], "://") {
		return s.Line(arg)
	}
	name := arg[:at]
	takesPair := slices.Contains(headerFlags, flag) || slices.Contains([]string{"-e", "--env", "-u", "--user"}, flag)
	isSecret := IsSecretName(name) && !strings.Contains(name, "/")
	isVariable := arg[at] == '=' && name == strings.ToUpper(name)
	if takesPair || isSecret || isVariable {
		return s.Line(name) + arg[at:at+1] + mask
	}
	return s.Line(arg)
}
