package redact

import (
	"slices"
	"strings"
)

// label is a secret's name in a text, and what stands between it and the value.
type label struct {
	kind kind
	name string
	// lead is the line before the name, without the marks of a list, a heading or a line number.
	lead string
	// sign is such as ":", "=", "|" or "is", or "" for mere space. marked says that the
	// name is in bold, in a cell or the like, as it is only where people write it.
	sign   string
	marked bool
	// tight says that no space surrounds the sign, as in a variable or a query.
	tight bool
	// value is where that starts.
	value int
}

const (
	closers = "(?:[\"'*_`\\]\\x00]|</\\w+>)*"
	// A remark says which secret it is.
	remark = `(?: \([^()\n]{1,30}\)| (?:for|of|to|on)(?: [\w.@/-]+){1,4})`
	signs  = `:=|=>|[:=|>：→]|[-–—] |(?:is|was)\b:?`
	// A list of variables names one in a field, and has its value in the next.
	nextField = `,?[\s\v\x00]+["\x00]*value["\x00]*[:=]`
	// A declaration has a type between the name and the value. With no colon or no spaces, only a string's is sure to be one.
	typed = `(?:\??: ?&?(?:'\w+ )?[A-Za-z][A-Za-z.]*(?:[<\[][^=:\n]{1,30}[>\]])?\??(?: \| \w+)* = |(?:: ?| | As )(?:[Ss]tring|str) ?= ?|\[\d*\] ?= ?)`
)

var (
	// The groups are the marks, a space, the sign of either sort, more marks, and a space.
	afterName = lazy(`^(` + closers + `)(?:(?:` + remark + closers + `)?([ \t]*)(` + signs + `)|(` + nextField + `))?` +
		`((?:\*+|__|</\w+>)(?:[ \t]|$))?([ \t]*)`)
	afterType = lazy(`^` + typed)
	// A call may set what its first argument names to its second, and a command its first word.
	setterCall = lazy(`(?i)(?:define|env(?:iron)?(?:\.\w+)?|\b(?:set|put)(?:property|item)?)\( ?\x00*["']$`)
	nextString = lazy(`^\x00*["'], ?`)
	setters    = []string{"ENV ", "setenv ", "SetEnv ", "setx "}
	hasVersion = lazy(`-\d`)
	blockSign  = lazy(`^[|>][+-]?\s*$`)
)

// labelled finds the secrets that a name gives away.
func (v view) labelled() [][2]int {
	var hints []int
	for _, hint := range labelHints {
		hints = slices.AppendSeq(hints, places(v.lower, hint))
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
		nameEnd = v.skip(at, isName)
		if l, ok := v.labelAt(at, nameEnd); ok && l.value >= valueEnd {
			for _, span := range v.valuesOf(l) {
				spans = append(spans, span)
				valueEnd = span[1]
			}
		}
	}
	return append(spans, v.columns()...)
}

// IsSecret reports whether a field of structured data is one that Spans would find in its text.
func IsSecret(name, value string) bool {
	l := label{kind: kindOf(name), name: name}
	return l.kind != harmless && l.takesQuoted(value)
}

const longestName = 64

// labelAt reads the name that has a hint at one place, and ends at another.
func (v view) labelAt(hint, end int) (l label, ok bool) {
	start := hint
	for start > 0 && isName(v.text[start-1]) && end-start < longestName {
		start--
	}
	if end-start >= longestName || end < len(v.text) && strings.IndexByte("(.,;)", v.text[end]) >= 0 {
		return l, false
	}
	before := v.lineBefore(start, 80)
	l.name = v.text[start:end]
	l.kind = kindOf(l.name)
	if l.kind == suspect { // as in "API key"
		l.kind = kindOf(before[max(len(before)-12, 0):] + l.name)
	}
	if l.kind == harmless || hasVersion().MatchString(l.name) {
		return l, false
	}
	after := v.text[end:min(end+120, len(v.text))]
	l.lead = strings.TrimLeftFunc(before, func(r rune) bool { return r >= 0x80 || !isLetter(byte(r)) })
	if gap := assignment(before, after); gap != "" {
		l.sign = ":=" // as in code, only a quoted value counts
		l.value = end + len(gap)
		return l, true
	}
	if strings.HasPrefix(after, "[") {
		return l, false
	}
	parts := afterName().FindStringSubmatch(after)
	l.value = end + len(parts[0])
	l.sign = strings.TrimSpace(parts[3])
	l.tight = l.sign == "=" && parts[2]+parts[6] == ""
	l.marked = strings.ContainsAny(parts[1]+parts[5], "*_`<") || strings.HasPrefix(before, "##")
	switch {
	case parts[4] != "":
		l.sign = ":"
		l.marked = true
	case l.sign == ">":
		l.marked = true
		return l, strings.HasSuffix(before, "<") && strings.Contains(v.lineAfter(end, longestValue), "</"+l.name)
	case l.sign == "|":
		l.marked = !v.headsTable(end)
		return l, strings.Contains(strings.TrimSuffix(before, l.lead), "|")
	case l.sign == "=": // which is not "==", nor a variable set to nothing
		return l, !strings.HasPrefix(v.text[l.value:], "=") && (parts[2] != "" || parts[6] == "")
	case l.sign == "" && parts[6] != "" && slices.Contains(setters, l.lead):
		l.sign = "="
		l.tight = true
	case l.sign == "":
		l.marked = l.marked && l.startsLine(1) && !strings.Contains(parts[1], "`")
		return l, parts[5]+parts[6] != "" || l.marked && v.lineAfter(l.value, 1) == ""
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

// startsLine reports a label with at most so many plain words before it.
func (l label) startsLine(words int) bool {
	return len(strings.Fields(l.lead)) <= words && !strings.ContainsAny(l.lead, "(){}[]=;,.:")
}

func (v view) valuesOf(l label) [][2]int {
	rest := strings.TrimRight(v.lineAfter(l.value, longestValue), filler+" \t")
	isBlock := l.sign == ":" && blockSign().MatchString(rest)
	if rest != "" && !isBlock {
		if span, ok := v.valueOf(l); ok {
			return [][2]int{span}
		}
		return nil
	}
	// In code, a line that ends in a name and a colon is a condition.
	if l.kind == suspect || !l.startsLine(2) || l.lead != "" && !isUpper(l.lead[0]) || l.sign != ":" && !l.marked {
		return nil
	}
	return v.valuesBelow(l, l.value+len(rest), isBlock)
}

// valuesBelow finds a value that has a line to itself or, in a block of YAML, several.
func (v view) valuesBelow(l label, at int, isBlock bool) (spans [][2]int) {
	at = v.skip(at, isSpace)
	if fence := v.lineAfter(at, 20); strings.HasPrefix(fence, "```") {
		at = v.skip(at+len(fence), isSpace)
	}
	indent := v.lineBefore(at, 80)
	l.marked = l.marked || isBlock
	for {
		line := strings.TrimRight(v.lineAfter(at, longestValue), filler+" \t")
		l.value = at
		span, ok := v.valueOf(l)
		if !ok || !isBlock && strings.Contains(line, " ") || strings.HasSuffix(line, ":") {
			return spans
		}
		spans = append(spans, span)
		at = v.skip(max(at+len(line), span[1]), isSpace)
		if !isBlock || indent == "" || v.lineBefore(at, 80) != indent {
			return spans
		}
	}
}
