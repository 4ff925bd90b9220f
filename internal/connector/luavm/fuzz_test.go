package luavm

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"crux/internal/connector/session"
)

// JSON comes back from Lua as it went in, but for null and the empty list, which Lua lacks.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{`{"a": [1, 2.5e300, "é\u0000"], "1": {"": true}, "b": {}}`, `[[null, 1], []]`, `"text"`} {
		f.Add(seed)
	}
	l := lua.NewState()
	f.Fuzz(func(t *testing.T, text string) {
		var value, back any
		if json.Unmarshal([]byte(text), &value) != nil || strings.Count(text, "[")+strings.Count(text, "{") > maxNesting {
			return
		}
		encoded, err := encodeJSON(toLua(l, value), struct{}{})
		must(t, err)
		must(t, json.Unmarshal(encoded, &back))
		if plain := encode(t, value); !strings.Contains(plain, "null") && !strings.Contains(plain, "[]") && !reflect.DeepEqual(back, value) {
			t.Errorf("came back as %s", encoded)
		}
	})
}

func encode(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

// find calls string.find, and returns where the match starts and ends as Go counts.
func find(vm *VM, subject, pattern string) (at []int, failure *luaFailure) {
	results, failure := vm.protectedCall(field(vm.root.GetGlobal("string"), "find"), lua.LString(subject), lua.LString(pattern))
	if len(results) >= 2 {
		at = []int{int(results[0].(lua.LNumber)) - 1, int(results[1].(lua.LNumber))}
	}
	return at, failure
}

// A pattern matches where the same regular expression does, and a malformed one is an error of Lua's.
func FuzzPatterns(f *testing.F) {
	f.Add("key = 12", []byte{14, 4, 2, 15}, "(%w+)%s*=%s*()%1")
	f.Add("a.b]", []byte{36, 7, 8}, "%f[%a]%b().[^]")
	items := [][2]string{
		{"a", "a"}, {".", "(?s:.)"}, {"%a", "[A-Za-z]"}, {"%d", "[0-9]"}, {"%s", `[ \t-\r]`}, {"%W", "[^0-9A-Za-z]"},
		{"%p", "[[:punct:]]"}, {"%.", `\.`}, {"[]a-c]", `[\]a-c]`}, {"[^%d_-]", `[^0-9_-]`}, {"%x", "[[:xdigit:]]"}, {"%U", "[^A-Z]"},
	}
	suffixes := [][2]string{{"", ""}, {"+", "+"}, {"*", "*"}, {"-", "*?"}, {"?", "?"}}
	vm := New("", session.Settings{}, silentClient{})
	f.Fuzz(func(t *testing.T, subject string, recipe []byte, wild string) {
		// Both are short, as backtracking takes the subject's length to the power of the pattern's.
		subject = subject[:min(len(subject), 12)]
		if _, failure := find(vm, subject, wild[:min(len(wild), 16)]); failure != nil && strings.Contains(failure.value.String(), "runtime error") {
			t.Errorf("%q: %s", wild, failure.value)
		}
		subject = strings.Map(func(r rune) rune { return r % 128 }, subject)
		var pattern, expression string
		for _, choice := range recipe[:min(len(recipe), 6)] {
			item, suffix := items[int(choice)%len(items)], suffixes[int(choice)/len(items)%len(suffixes)]
			pattern += item[0] + suffix[0]
			expression += item[1] + suffix[1]
		}
		got, failure := find(vm, subject, pattern)
		if want := regexp.MustCompile(expression).FindStringIndex(subject); failure != nil || !slices.Equal(got, want) {
			t.Errorf("%q in %q: %v, %v; want %v", pattern, subject, got, failure, want)
		}
	})
}

// A script compiles, or the error names one of its lines.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"#!lua\nlocal a, b = 1, 2\na, b = b, a\nreturn f(a)", "goto x", "x = 1 // 2", "x = [[", "for i = 1, 2 do break end break"} {
		f.Add(seed)
	}
	place := regexp.MustCompile(`^a\.lua:[1-9]\d*: \S`)
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := compile("a.lua", source); err != nil && !place.MatchString(err.Error()) {
			t.Errorf("the error is %q", err)
		}
	})
}

// on_line gets the same lines in whatever pieces a command writes.
func FuzzOutputLines(f *testing.F) {
	f.Add([]byte("a\r\n\nlong line\nrest"), uint8(1))
	f.Fuzz(func(t *testing.T, printed []byte, size uint8) {
		var got, want []string
		for line := range strings.Lines(string(printed)) {
			want = append(want, strings.TrimRight(line, "\r\n"))
		}
		o := newStdoutBuffer(true, func(err error) { t.Fatal(err) })
		for piece := range slices.Chunk(printed, int(size)+1) {
			_, _ = o.Write(piece)
			got = slices.AppendSeq(got, o.takeLines(false))
		}
		got = slices.AppendSeq(got, o.takeLines(true))
		if !slices.Equal(got, want) || o.String() != string(printed) {
			t.Errorf("got %q; want %q", got, want)
		}
	})
}
