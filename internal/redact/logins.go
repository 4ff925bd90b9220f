package redact

import (
	"slices"
	"strings"
)

// These passwords have no label, and are found by their position: in a command line, in SQL, or beside a user's name.

// passwordFlag is how some programs take a password. A program's name may have a suffix, as in mysqldump.
type passwordFlag struct {
	programs []string
	flag     string
	// isJoined means that no space may follow the flag.
	isJoined bool
	// isLeading means that the flag comes before any other argument. A later one belongs to another program.
	isLeading bool
}

var passwordFlags = []passwordFlag{
	{programs: []string{"mysql", "mariadb"}, flag: "-p", isJoined: true},
	{programs: []string{"sshpass"}, flag: "-p", isLeading: true},
	{programs: []string{"docker login", "podman login", "registry login", "az login", "oc login", "mongo"}, flag: "-p"},
	{programs: []string{"redis-cli", "valkey-cli"}, flag: "-a"},
}

var (
	// The program's name may be only an argument of docker or find. Then -p starts a port, or -print and the like.
	otherFlag = lazyRegexp(`^(?:(?:[\d.]+:)+\d+|rint\w?|rune|erm|ath)$`)
	sqlClause = lazyRegexp(`^(?:identified(?: with \w+)? by +|password(?: +|\())`)
	sqlLogin  = lazyRegexp(`\b(?:(?:create|alter) (?:user|role)|grant|set password)\b[^;]*$`)
	// The group is the user.
	userSlash = lazyRegexp(`^\w+` + closingMarkup + `:` + closingMarkup + " +[*`]*([\\w.@+-]+)[*`]* / ")
)

func (s scanner) loginPasswords() [][2]int {
	spans := slices.Concat(s.sqlPasswords(), s.passwordsAfterUsers())
	for _, f := range passwordFlags {
		for _, program := range f.programs {
			done := 0
			for at := range indexes(s.text, program) {
				if at >= done && (at == 0 || !isNameByte(s.text[at-1])) {
					var span [2]int
					span, done = s.flagValue(f, s.skip(at+len(program), isLetter))
					spans = append(spans, span)
				}
			}
		}
	}
	return spans
}

// flagValue reads a program's arguments up to its password. It returns the password's span,
// which is empty if there is none, and the offset that it has read to.
func (s scanner) flagValue(f passwordFlag, at int) (span [2]int, end int) {
	for {
		start := s.nextArgument(at)
		word := s.argumentAt(start)
		text := s.text[word[0]:word[1]]
		switch {
		case start == at || text == "":
			return span, at
		case strings.HasPrefix(s.text[start:], f.flag):
			at = start + len(f.flag)
			if !f.isJoined {
				at = s.nextArgument(at)
			}
			word = s.argumentAt(at)
			value := s.text[word[0]:word[1]]
			if isPlaceholder(value) || isCommonWord(value) || otherFlag().MatchString(value) {
				return span, at
			}
			return word, word[1]
		case f.isLeading && text[0] != '-', word[0] == start && strings.ContainsAny(text, ";|&"):
			return span, at
		}
		at = s.skip(word[1], func(c byte) bool { return c == '"' || c == '\'' || c == filler[0] })
	}
}

// nextArgument skips blanks, and line breaks that do not end the command.
func (s scanner) nextArgument(at int) int {
	for {
		at = s.skip(at, func(c byte) bool { return c == ' ' || c == '\t' })
		if !strings.HasPrefix(s.text[at:], "\\\n") {
			return at
		}
		at += 2
	}
}

// argumentAt returns the word that starts at an offset, without its quotes.
func (s scanner) argumentAt(at int) [2]int {
	if span, isQuoted := s.quotedAt(at); isQuoted {
		return span
	}
	line := s.lineAfter(at, maxValueLength)
	return [2]int{at, at + unquotedEnd(line)}
}

func (s scanner) sqlPasswords() (spans [][2]int) {
	for _, keyword := range []string{"identified", "password"} {
		for at := range indexes(s.lower, keyword) {
			clause := sqlClause().FindString(s.lower[at:min(at+60, len(s.lower))])
			if clause == "" || at > 0 && isNameByte(s.text[at-1]) {
				continue
			}
			span, isQuoted := s.quotedAt(at + len(clause))
			isSQL := isQuoted && (isUpper(s.text[at+1]) || sqlLogin().MatchString(s.lower[max(at-120, 0):at]))
			if isSQL && (label{kind: password}).isSecretQuoted(s.text[span[0]:span[1]]) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// passwordsAfterUsers finds the password in "login: ann / …", unless the slash seems to separate two alternatives.
func (s scanner) passwordsAfterUsers() (spans [][2]int) {
	for _, name := range []string{"login", "credential", "creds", "account"} {
		for at := range indexes(s.lower, name) {
			parts := userSlash().FindStringSubmatch(s.lower[at:min(at+120, len(s.lower))])
			if parts == nil {
				continue
			}
			span := s.argumentAt(at + len(parts[0]))
			value := s.text[span[0]:span[1]]
			isUser := parts[1] == "admin" || parts[1] == "root" || strings.Contains(parts[1], "@")
			if !isPlaceholder(value) && !isCommonWord(value) && (isUser || looksLikePassword(value)) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}
