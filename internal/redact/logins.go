package redact

import (
	"slices"
	"strings"
)

// These passwords have no label, and are known by their place: in a command line, in SQL, or beside a user's name.

// passwordFlag is how some programs take a password. The name of each may go on, as in mysqldump.
type passwordFlag struct {
	programs []string
	flag     string
	// joined says that no space may follow the flag, and first that a later one is another program's.
	joined, first bool
}

var passwordFlags = []passwordFlag{
	{programs: []string{"mysql", "mariadb"}, flag: "-p", joined: true},
	{programs: []string{"sshpass"}, flag: "-p", first: true},
	{programs: []string{"docker login", "podman login", "registry login", "az login", "oc login", "mongo"}, flag: "-p"},
	{programs: []string{"redis-cli", "valkey-cli"}, flag: "-a"},
}

var (
	// A program's name may be only an argument of docker or find, with their ports and flags after it.
	otherFlag = lazy(`^(?:(?:[\d.]+:)+\d+|rint\w?|rune|erm|ath)$`)
	sqlClause = lazy(`^(?:identified(?: with \w+)? by +|password(?: +|\())`)
	sqlLogin  = lazy(`\b(?:(?:create|alter) (?:user|role)|grant|set password)\b[^;]*$`)
	// The group is the user.
	userSlash = lazy(`^\w+` + closers + `:` + closers + " +[*`]*([\\w.@+-]+)[*`]* / ")
)

func (v view) logins() [][2]int {
	spans := slices.Concat(v.sqlPasswords(), v.passwordsAfterUsers())
	for _, f := range passwordFlags {
		for _, program := range f.programs {
			done := 0
			for at := range places(v.text, program) {
				if at >= done && (at == 0 || !isName(v.text[at-1])) {
					var span [2]int
					span, done = v.flagValue(f, v.skip(at+len(program), isLetter))
					spans = append(spans, span)
				}
			}
		}
	}
	return spans
}

// flagValue reads a program's arguments up to its password, which is empty if there is none, and says how far it came.
func (v view) flagValue(f passwordFlag, at int) (span [2]int, end int) {
	for {
		start := v.nextArgument(at)
		word := v.argumentAt(start)
		text := v.text[word[0]:word[1]]
		switch {
		case start == at || text == "":
			return span, at
		case strings.HasPrefix(v.text[start:], f.flag):
			at = start + len(f.flag)
			if !f.joined {
				at = v.nextArgument(at)
			}
			word = v.argumentAt(at)
			if value := v.text[word[0]:word[1]]; isStandIn(value) || isNoSecret(value) || otherFlag().MatchString(value) {
				return span, at
			}
			return word, word[1]
		case f.first && text[0] != '-', word[0] == start && strings.ContainsAny(text, ";|&"):
			return span, at
		}
		at = v.skip(word[1], func(c byte) bool { return c == '"' || c == '\'' || c == filler[0] })
	}
}

// nextArgument skips blanks, and line breaks that do not end the command.
func (v view) nextArgument(at int) int {
	for {
		at = v.skip(at, func(c byte) bool { return c == ' ' || c == '\t' })
		if !strings.HasPrefix(v.text[at:], "\\\n") {
			return at
		}
		at += 2
	}
}

// argumentAt returns the word that starts at a place, without its quotes.
func (v view) argumentAt(at int) [2]int {
	if span, isQuoted := v.quotedAt(at); isQuoted {
		return span
	}
	line := v.lineAfter(at, longestValue)
	return [2]int{at, at + bareEnd(line)}
}

func (v view) sqlPasswords() (spans [][2]int) {
	for _, keyword := range []string{"identified", "password"} {
		for at := range places(v.lower, keyword) {
			clause := sqlClause().FindString(v.lower[at:min(at+60, len(v.lower))])
			if clause == "" || at > 0 && isName(v.text[at-1]) {
				continue
			}
			span, isQuoted := v.quotedAt(at + len(clause))
			isSQL := isQuoted && (isUpper(v.text[at+1]) || sqlLogin().MatchString(v.lower[max(at-120, 0):at]))
			if isSQL && (label{kind: password}).takesQuoted(v.text[span[0]:span[1]]) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// passwordsAfterUsers finds the second half of "login: ann / …", where it is no mere alternative to the first.
func (v view) passwordsAfterUsers() (spans [][2]int) {
	for _, name := range []string{"login", "credential", "creds", "account"} {
		for at := range places(v.lower, name) {
			parts := userSlash().FindStringSubmatch(v.lower[at:min(at+120, len(v.lower))])
			if parts == nil {
				continue
			}
			span := v.argumentAt(at + len(parts[0]))
			value := v.text[span[0]:span[1]]
			isUser := parts[1] == "admin" || parts[1] == "root" || strings.Contains(parts[1], "@")
			if !isStandIn(value) && !isNoSecret(value) && (isUser || looksMadeUp(value)) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}
