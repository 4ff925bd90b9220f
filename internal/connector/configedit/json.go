package configedit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"crux/internal/fileutil/nesting"
)

// jsonSyntax is JSON with comments and trailing commas.
type jsonSyntax struct{}

func parseJSON(text string) (hujson.Value, error) {
	root, err := hujson.Parse([]byte(text + "\n")) // hujson wants a last comment's line ended
	if err != nil {
		problem, column := &SyntaxError{}, 0
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &problem.Line, &column) // it has no other way to tell
		problem.Line = min(problem.Line, 1+strings.Count(strings.TrimRight(text, "\r\n"), "\n"))
		_, problem.Reason, _ = strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
		if strings.HasPrefix(problem.Reason, "invalid literal") { // the rest quotes it, and it may be a secret
			problem.Reason = "not a JSON value; check the quotes and backslashes"
		}
		return root, problem
	}
	return root, nil
}

func (jsonSyntax) decode(text string) (table, error) {
	decoded := table{}
	if isBlank(text) {
		return decoded, nil
	}
	if at := nesting.JSON(text); at >= 0 {
		return nil, tooDeep(text, at)
	}
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	if root.Value.Kind() != '{' {
		return nil, errorAt(text, root.StartOffset, "the settings must be one object, between { and }")
	}
	root.Standardize()
	decoder := json.NewDecoder(bytes.NewReader(root.Pack()))
	decoder.UseNumber()
	return decoded, decoder.Decode(&decoded)
}

// extras are what a reader takes beyond plain JSON.
type extras struct{ comments, trailingCommas bool }

// check finds the first use, in a valid text, of an extra that is not allowed.
func (allowed extras) check(text string) error {
	root, _ := parseJSON(text)
	for value := range root.All() {
		around := []hujson.Extra{value.BeforeExtra, value.AfterExtra, nil}
		var last hujson.Value
		switch v := value.Value.(type) {
		case *hujson.Object:
			around[2] = v.AfterExtra
			if len(v.Members) > 0 {
				last = v.Members[len(v.Members)-1].Value
			}
		case *hujson.Array:
			around[2] = v.AfterExtra
			if len(v.Elements) > 0 {
				last = v.Elements[len(v.Elements)-1]
			}
		}
		if last.AfterExtra != nil && !allowed.trailingCommas {
			return errorAt(text, last.EndOffset, "the agent takes no comma after the last entry; remove it")
		}
		for i, start := range []int{value.StartOffset - len(around[0]), value.EndOffset, value.EndOffset - 1 - len(around[2])} {
			if slash := bytes.IndexByte(around[i], '/'); slash >= 0 && !allowed.comments {
				return errorAt(text, start+slash, "the agent takes no comments in this file; remove it")
			}
		}
	}
	return nil
}

// member finds a key in an object, or returns -1. Of two alike the last counts.
func member(value hujson.Value, key string) (inner hujson.Value, index int) {
	if object, ok := value.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if m.Name.Value.(hujson.Literal).String() == key {
				return m.Value, i
			}
		}
	}
	return value, -1
}

// descend follows a path as far as it exists, and returns the rest of it.
func descend(text string, path []string) (value hujson.Value, rest []string) {
	value, _ = parseJSON(text)
	for ; len(path) > 0; path = path[1:] {
		var index int
		value, index = member(value, path[0])
		if index < 0 {
			break
		}
	}
	return value, path
}

func bracesOf(value hujson.Value) braces {
	b := braces{span: span{value.StartOffset, value.EndOffset}}
	if object, ok := value.Value.(*hujson.Object); ok {
		for _, m := range object.Members {
			b.members = append(b.members, span{m.Name.StartOffset, m.Value.EndOffset})
		}
	}
	return b
}

func (jsonSyntax) set(text string, path []string, value any) string {
	if isBlank(text) {
		text = "{}" + newline(text)
	}
	root, _ := parseJSON(text)
	top, step := bracesOf(root), "  "
	if top.onLines(text) {
		step = cmp.Or(indentAt(text, top.members[len(top.members)-1].start), step)
	}
	// render lays a value out for the line at an offset, or on one line.
	render := func(value any, at int, onLines bool) string {
		if !onLines {
			return encodeJSON(value, "", "")
		}
		return strings.ReplaceAll(encodeJSON(value, indentAt(text, at), step), "\n", newline(text))
	}

	found, rest := descend(text, path)
	b := bracesOf(found)
	if len(rest) == 0 {
		return b.replace(text, render(value, b.start, strings.Contains(text[b.start:b.end], "\n")))
	}
	for _, key := range slices.Backward(rest[1:]) {
		value = table{key: value}
	}
	if len(b.members) > 0 {
		return b.add(text, quote(rest[0])+": "+render(value, b.members[len(b.members)-1].start, b.onLines(text)))
	}
	object := render(table{rest[0]: value}, b.start, top.onLines(text) || len(top.members) == 0)
	if inside := text[b.start+1 : b.end-1]; found.Value.Kind() == '{' && !isBlank(inside) { // comments
		object = strings.TrimRight(object[:len(object)-1], " \t\r\n") + inside + "}"
	}
	return b.replace(text, object)
}

func (s jsonSyntax) remove(text string, path []string) string {
	last := len(path) - 1
	parent, _ := descend(text, path[:last])
	if _, index := member(parent, path[last]); index >= 0 {
		return s.remove(bracesOf(parent).remove(text, index), path) // a twin would count now
	}
	return text
}

func (jsonSyntax) encode(value any) string { return encodeJSON(value, "", "") }

func (jsonSyntax) scalars(text string) (all []scalar) {
	var walk func(hujson.Value, []string)
	walk = func(value hujson.Value, path []string) {
		switch v := value.Value.(type) {
		case *hujson.Object:
			for _, m := range v.Members {
				walk(m.Value, under(path, m.Name.Value.(hujson.Literal).String()))
			}
		case *hujson.Array:
			for _, element := range v.Elements {
				walk(element, path)
			}
		case hujson.Literal:
			if v.Kind() == '"' || v.Kind() == '0' {
				all = append(all, scalar{span{value.StartOffset, value.EndOffset}, path, v.String()})
			}
		}
	}
	root, _ := parseJSON(text)
	walk(root, nil)
	return all
}

func under(path []string, keys ...string) []string { return slices.Concat(path, keys) }

func encodeJSON(value any, prefix, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value) // strings, bools, lists and tables always encode
	return strings.TrimSuffix(out.String(), "\n")
}

// quote writes a string that JSON and TOML both read.
func quote(text string) string {
	return strings.ReplaceAll(encodeJSON(text, "", ""), "\x7f", `\u007f`)
}
