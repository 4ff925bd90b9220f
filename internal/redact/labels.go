package redact

import (
	"slices"
	"strings"
)

// label is the name of a secret in a text, such as "password" in `password: x`, with its surroundings.
type label struct {
	kind kind
	name string
	// prefix is the line before the name, without a list's bullet, a heading's marks or a line number.
	prefix string
	// separator is between the name and the value, such as ":", "=", "|" or "is". It is "" for mere space.
	separator string
	// hasMarkup means that the name is in bold, in a table's cell or the like, which suggests prose and not code.
	hasMarkup bool
	// isTight means that no space surrounds the separator, as in a variable or a URL's query.
	isTight bool
	// valueStart is the offset of the value.
	valueStart int
}

const (
	closingMarkup = "(?:[\"'*_`\\]\\x00]|</\\w+>)*"
	// A remark says which secret it is, as in "password for staging".
	remark     = `(?: \([^()\n]{1,30}\)| (?:for|of|to|on)(?: [\w.@/-]+){1,4})`
	separators = `:=|=>|[:=|>：→]|[-–—] |(?:is|was)\b:?`
	// A list of variables names one in a field, and has its value in the next.
	nextField = `,?[\s\v\x00]+["\x00]*value["\x00]*[:=]`
	// A declaration has a type between the name and the value. Without a colon or without spaces,
	// only a string type is taken for one.
	typedAssignment = `(?:\??: ?&?(?:'\w+ )?[A-Za-z][A-Za-z.]*(?:[<\[][^=:\n]{1,30}[>\]])?\??(?: \| \w+)* = |` +
		`(?:: ?| | As )(?:[Ss]tring|str) ?= ?|\[\d*\] ?= ?)`
)

var (
	// The groups are: 1 markup, 2 a space, 3 a separator or 4 nextField, 5 more markup, and 6 a space.
	afterName = lazyRegexp(`^(` + closingMarkup + `)` +
		`(?:(?:` + remark + closingMarkup + `)?([ \t]*)(` + separators + `)|(` + nextField + `))?` +
		`((?:\*+|__|</\w+>)(?:[ \t]|$))?([ \t]*)`)
	afterType = lazyRegexp(`^` + typedAssignment)
	// A call such as setenv("NAME", "value") sets its first argument to its second, and so do the commands in setters.
	setterCall       = lazyRegexp(`(?i)(?:define|env(?:iron)?(?:\.\w+)?|\b(?:set|put)(?:property|item)?)\( ?\x00*["']$`)
	nextString       = lazyRegexp(`^\x00*["'], ?`)
	setters          = []string{"ENV ", "setenv ", "SetEnv ", "setx "}
	versionPattern   = lazyRegexp(`-\d`)
	yamlBlockPattern = lazyRegexp(`^[|>][+-]?\s*$`)
)

// labelledSecrets finds the secrets that follow a name such as "password".
func (s scanner) labelledSecrets() [][2]int {
	var hints []int
	for _, hint := range labelHints {
		hints = slices.AppendSeq(hints, indexes(s.lower, hint))
	}
	if hints == nil {
		return nil
	}
	slices.Sort(hints)
	var spans [][2]int
	nameEnd, valueEnd := 0, 0
	for _, at := range hints {
		if at < nameEnd {
			continue
		}
		nameEnd = s.skip(at, isNameByte)
		l, ok := s.labelAt(at, nameEnd)
		if ok && l.valueStart >= valueEnd {
			for _, span := range s.valuesOf(l) {
				spans = append(spans, span)
				valueEnd = span[1]
			}
		}
	}
	return append(spans, s.tableSecrets()...)
}

// IsSecret reports whether a field of structured data is one that Spans would find in its text.
func IsSecret(name, value string) bool {
	l := label{kind: kindOf(name), name: name}
	return l.kind != harmless && l.isSecretQuoted(value)
}

const maxNameLength = 64

// labelAt parses the label whose name contains the offset hint, and ends at end.
func (s scanner) labelAt(hint, end int) (l label, ok bool) {
	start := hint
	for start > 0 && isNameByte(s.text[start-1]) && end-start < maxNameLength {
		start--
	}
	if end-start >= maxNameLength || end < len(s.text) && strings.IndexByte("(.,;)", s.text[end]) >= 0 {
		return l, false
	}
	before := s.lineBefore(start, 80)
	l.name = s.text[start:end]
	l.kind = kindOf(l.name)
	if l.kind == suspect { // as in "API key"
		l.kind = kindOf(before[max(len(before)-12, 0):] + l.name)
	}
	if l.kind == harmless || versionPattern().MatchString(l.name) {
		return l, false
	}
	after := s.text[end:min(end+120, len(s.text))]
	l.prefix = strings.TrimLeftFunc(before, func(r rune) bool { return r >= 0x80 || !isLetter(byte(r)) })
	if gap := assignment(before, after); gap != "" {
		l.separator = ":=" // as in code, only a quoted value counts
		l.valueStart = end + len(gap)
		return l, true
	}
	if strings.HasPrefix(after, "[") {
		return l, false
	}
	parts := afterName().FindStringSubmatch(after)
	l.valueStart = end + len(parts[0])
	l.separator = strings.TrimSpace(parts[3])
	l.isTight = l.separator == "=" && parts[2]+parts[6] == ""
	l.hasMarkup = strings.ContainsAny(parts[1]+parts[5], "*_`<") || strings.HasPrefix(before, "##")
	switch {
	case parts[4] != "":
		l.separator = ":"
		l.hasMarkup = true
	case l.separator == ">":
		l.hasMarkup = true
		return l, strings.HasSuffix(before, "<") && strings.Contains(s.lineAfter(end, maxValueLength), "</"+l.name)
	case l.separator == "|":
		l.hasMarkup = !s.isTableHeading(end)
		return l, strings.Contains(strings.TrimSuffix(before, l.prefix), "|")
	case l.separator == "=": // which is not "==", nor a variable set to nothing
		return l, !strings.HasPrefix(s.text[l.valueStart:], "=") && (parts[2] != "" || parts[6] == "")
	case l.separator == "" && parts[6] != "" && slices.Contains(setters, l.prefix):
		l.separator = "="
		l.isTight = true
	case l.separator == "":
		l.hasMarkup = l.hasMarkup && l.startsLine(1) && !strings.Contains(parts[1], "`")
		return l, parts[5]+parts[6] != "" || l.hasMarkup && s.lineAfter(l.valueStart, 1) == ""
	}
	return l, true
}

// assignment returns what lies between a name and its value in a typed declaration or a setter's call, or "".
func assignment(before, after string) string {
	if comma := nextString().FindString(after); comma != "" && setterCall().MatchString(before) {
		return comma
	}
	return afterType().FindString(after)
}

// startsLine reports whether at most that many plain words come before the label on its line.
func (l label) startsLine(words int) bool {
	return len(strings.Fields(l.prefix)) <= words && !strings.ContainsAny(l.prefix, "(){}[]=;,.:")
}

// valuesOf finds a label's secrets: on its own line, or else below it.
func (s scanner) valuesOf(l label) [][2]int {
	rest := strings.TrimRight(s.lineAfter(l.valueStart, maxValueLength), filler+" \t")
	isBlock := l.separator == ":" && yamlBlockPattern().MatchString(rest)
	if rest != "" && !isBlock {
		if span, ok := s.valueOf(l); ok {
			return [][2]int{span}
		}
		return nil
	}
	// In code, a line that ends in a name and a colon is a condition.
	startsAsProse := l.startsLine(2) && (l.prefix == "" || isUpper(l.prefix[0]))
	introducesValue := l.separator == ":" || l.hasMarkup
	if l.kind == suspect || !startsAsProse || !introducesValue {
		return nil
	}
	return s.valuesBelow(l, l.valueStart+len(rest), isBlock)
}

// valuesBelow finds a value that has a line to itself or, in a block of YAML, several.
func (s scanner) valuesBelow(l label, at int, isBlock bool) (spans [][2]int) {
	at = s.skip(at, isSpace)
	if fence := s.lineAfter(at, 20); strings.HasPrefix(fence, "```") {
		at = s.skip(at+len(fence), isSpace)
	}
	indent := s.lineBefore(at, 80)
	l.hasMarkup = l.hasMarkup || isBlock
	for {
		line := strings.TrimRight(s.lineAfter(at, maxValueLength), filler+" \t")
		l.valueStart = at
		span, ok := s.valueOf(l)
		if !ok || !isBlock && strings.Contains(line, " ") || strings.HasSuffix(line, ":") {
			return spans
		}
		spans = append(spans, span)
		at = s.skip(max(at+len(line), span[1]), isSpace)
		if !isBlock || indent == "" || s.lineBefore(at, 80) != indent {
			return spans
		}
	}
}
