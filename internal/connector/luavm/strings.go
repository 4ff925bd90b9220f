package luavm

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// newMatcher reads a subject and a pattern from the first two arguments.
func (vm *VM) newMatcher(l *lua.LState) (m *matcher, pattern string) {
	return &matcher{vm: vm, l: l, subject: l.CheckString(1)}, l.CheckString(2)
}

// startArgument reads an optional start position from a Lua argument, and returns it as a Go index. A negative
// position counts from the end.
func (m *matcher) startArgument(argument int) int {
	position := m.l.OptInt(argument, 1)
	if position < 0 {
		position += len(m.subject) + 1
	}
	return max(position-1, 0)
}

// next finds the first match at or after from. It skips a match that ends at previous, the end of the last one.
func (m *matcher) next(pattern string, from, previous int) (whole span, found bool) {
	pattern, anchored := strings.CutPrefix(pattern, "^")
	for at := from; at <= len(m.subject) && (!anchored || at == from && previous == noMatch); at++ {
		m.spans = m.spans[:0]
		if end := m.match(at, pattern); end != noMatch && end != previous {
			return span{at, end}, true
		}
	}
	return span{}, false
}

func (m *matcher) captures() (values []lua.LValue) {
	for i := range m.spans {
		values = append(values, m.capture(i))
	}
	return values
}

// results returns the captures, or the whole match if the pattern has none.
func (m *matcher) results(whole span) []lua.LValue {
	if len(m.spans) == 0 {
		m.spans = append(m.spans, whole)
	}
	return m.captures()
}

func (vm *VM) stringFind(l *lua.LState) int {
	m, pattern := vm.newMatcher(l)
	from := m.startArgument(3)
	if from <= len(m.subject) && (l.ToBool(4) || !strings.ContainsAny(pattern, "^$*+?.([%-")) {
		if i := strings.Index(m.subject[from:], pattern); i >= 0 {
			return push(l, lua.LNumber(from+i+1), lua.LNumber(from+i+len(pattern)))
		}
	} else if whole, found := m.next(pattern, from, noMatch); found {
		return push(l, lua.LNumber(whole.start+1), lua.LNumber(whole.end)) + push(l, m.captures()...)
	}
	return push(l, lua.LNil)
}

func (vm *VM) stringMatch(l *lua.LState) int {
	m, pattern := vm.newMatcher(l)
	if whole, found := m.next(pattern, m.startArgument(3), noMatch); found {
		return push(l, m.results(whole)...)
	}
	return push(l, lua.LNil)
}

func (vm *VM) stringGmatch(l *lua.LState) int {
	m, pattern := vm.newMatcher(l)
	from := m.startArgument(3)
	previous := noMatch
	return push(l, l.NewFunction(func(l *lua.LState) int {
		m.l = l
		whole, found := m.next(pattern, from, previous)
		if !found {
			return push(l, lua.LNil)
		}
		from = whole.end
		previous = whole.end
		return push(l, m.results(whole)...)
	}))
}

func (vm *VM) stringGsub(l *lua.LState) int {
	m, pattern := vm.newMatcher(l)
	l.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	var out strings.Builder
	count, from := 0, 0
	previous := noMatch
	limit := l.OptInt(4, len(m.subject)+1)
	for ; count < limit; count++ {
		whole, found := m.next(pattern, from, previous)
		if !found {
			break
		}
		vm.raiseIfFailed(l, nil)
		out.WriteString(m.subject[from:whole.start])
		out.WriteString(m.replacement(l.Get(3), whole))
		from = whole.end
		previous = whole.end
	}
	return push(l, lua.LString(out.String()+m.subject[from:]), lua.LNumber(count))
}

func (m *matcher) replacement(with lua.LValue, whole span) string {
	matched := m.subject[whole.start:whole.end]
	results := m.results(whole)
	var value lua.LValue
	switch with.Type() {
	case lua.LTTable:
		value = m.l.GetTable(with, results[0])
	case lua.LTFunction:
		m.l.Push(with)
		m.l.Call(push(m.l, results...), 1)
		value = m.l.Get(-1)
		m.l.Pop(1)
	default:
		return m.expand(with.String(), matched)
	}
	if !lua.LVAsBool(value) {
		return matched
	}
	if !lua.LVCanConvToString(value) {
		m.l.RaiseError("invalid replacement value (a %s)", value.Type())
	}
	return value.String()
}

// expand fills in %0 to %9. After any other %, a byte stands for itself.
func (m *matcher) expand(template, matched string) string {
	before, after, _ := strings.Cut(template, "%")
	switch {
	case after == "":
		return template
	case after[0] == '0':
		before += matched
	case '1' <= after[0] && after[0] <= '9':
		before += m.capture(int(after[0] - '1')).String()
	default:
		before += after[:1]
	}
	return before + m.expand(after[1:], matched)
}
