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

// longestLine bounds the time that the patterns take.
const longestLine = 4096

const (
	inQuotes = `"(?:[^"\\]|\\.)*"?|'[^']*'?`
	value    = `(?:` + inQuotes + `|\S+)`
)

var (
	// A JSON object in a line can hold anything under any name.
	object = lazy(`(?s)\{\s*\\?["'].*`)
	// A header's value runs to the next flag. The groups are what stays.
	header  = lazy(`(?s)((?:^|\s)(?:-H|--headers?)[ =]?["']?[\w-]+["']?\s*[:= ]\s*|(?i:authorization|cookie)["']?\s*:\s*).*?(\s--?[a-zA-Z]|$)`)
	envFlag = lazy(`((?:^|\s)(?:(?:-e|--env)[ =]["']?[\w.-]+=|(?:-u|--user)[ =]["']?[\w.@-]+:))` + value)
	login   = lazy(`(\w:)[^\s/@]+(@\w)`)
	link    = lazy(`[a-zA-Z][\w+.-]*://\S+`)
	flagged = lazy(`(?:^|\s)(--?[a-zA-Z][\w.-]*|(?i:bearer))(\s+)(?:` + inQuotes + `|-?[^\s-]\S*)`)
	pair    = lazy(`([\w.-]+)["']?(` + typed + `|\s*=\s*|:(?:\*+\s|__\s|</\w+>)?\s*)` + value)
	// An absolute path is matched whole, to be left as it is.
	longWord = lazy(`(?:^|\s)/[\w.-]+/\S*|[\w+=-]{16,}`)
	quoted   = lazy(`".*"|".*|\B'.*'`)
)

// Learn makes s mask the value of a variable wherever it appears, if its name
// says that it is a secret.
func (s *Strict) Learn(name, value string) {
	isPath := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~")
	if !isPath && NamesSecret(name) {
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
	if !found && len(secret) >= shortest {
		s.known = slices.Insert(s.known, at, secret)
	}
}

// Name masks only what is surely a secret, for names, ids and paths.
func (s *Strict) Name(text string) string { return Mask(s.maskKnown(text)) }

func (s *Strict) maskKnown(text string) string {
	for _, secret := range s.known {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// Document masks a text of many lines, in which one may give away the secret in another.
func (s *Strict) Document(text string) string {
	var shown strings.Builder
	for line := range strings.Lines(s.Name(text)) {
		body := strings.TrimRight(line, "\r\n")
		shown.WriteString(maskDoubtful(body) + line[len(body):])
	}
	return shown.String()
}

// Line masks free text or a command line.
func (s *Strict) Line(text string) string { return maskDoubtful(s.Name(text)) }

// maskDoubtful masks what may be a secret, in a line that has lost those that surely are.
func maskDoubtful(text string) string {
	if len(text) > longestLine {
		// Between words, since half of a URL or a token is not recognised.
		text = text[:strings.LastIndex(text[:longestLine], " ")+1] + "…"
	}
	text = object().ReplaceAllString(text, mask)
	text = header().ReplaceAllString(text, "${1}"+mask+"${2}")
	text = link().ReplaceAllStringFunc(text, maskURL)
	text = maskValues(login().ReplaceAllString(text, "${1}"+mask+"${2}"))
	return longWord().ReplaceAllStringFunc(text, func(word string) string {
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
		values(flagged(), text, func(name, _ string) bool { return NamesSecret(name) }),
		values(envFlag(), text, func(_, _ string) bool { return true }),
		values(pair(), text, func(name, sign string) bool {
			isVariable := sign == "=" && name[0] != '-' && name == strings.ToUpper(name)
			return isVariable || NamesSecret(name)
		}))
	return cover(text, merge(spans))
}

// values returns where the secret values are. The pattern's groups are the name and,
// if there is one, the sign between it and the value.
func values(pattern *regexp.Regexp, text string, isSecret func(name, sign string) bool) (spans [][2]int) {
	for from := 0; ; {
		rest := text[from:]
		at := pattern.FindStringSubmatchIndex(rest)
		if at == nil {
			return spans
		}
		head := at[len(at)-1]
		name := rest[at[2]:at[3]]
		sign := rest[at[3]:head]
		// The colon of a scheme, a port or an image's tag is no sign of a value.
		isAddress := sign == ":" && (strings.HasSuffix(rest[:at[2]], "/") || strings.HasPrefix(rest[head:], "//"))
		if !isAddress && isSecret(name, sign) {
			spans = append(spans, [2]int{from + head, from + at[1]})
		}
		from += head // the value may hold another pair
	}
}

// Error masks a message that may quote the file that a parser failed on.
func (s *Strict) Error(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return s.Line(quoted().ReplaceAllString(first, mask))
}

// Args masks a program's arguments, where a secret may hold spaces and quotes.
func (s *Strict) Args(args []string) []string {
	masked := make([]string, len(args))
	flag := ""
	for i, arg := range args {
		if name, rest, joined := strings.Cut(arg, "="); joined && isFlag(name) && !NamesSecret(flag) {
			masked[i] = name + "=" + s.argument(name, rest)
			flag = ""
			continue
		}
		masked[i] = s.argument(flag, arg)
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

// argument masks what is given to a flag, or to none if that is "".
func (s *Strict) argument(flag, arg string) string {
	if NamesSecret(flag) && !strings.HasPrefix(arg, "--") {
		return mask
	}
	at := strings.IndexAny(arg, "=:")
	if at < 0 || strings.Contains(arg[:at], " ") || strings.HasPrefix(arg[at:], "://") {
		return s.Line(arg)
	}
	name := arg[:at]
	takesPair := slices.Contains(headerFlags, flag) || slices.Contains([]string{"-e", "--env", "-u", "--user"}, flag)
	if takesPair || NamesSecret(name) && !strings.Contains(name, "/") || arg[at] == '=' && name == strings.ToUpper(name) {
		return s.Line(name) + arg[at:at+1] + mask
	}
	return s.Line(arg)
}
