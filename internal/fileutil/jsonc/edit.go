package jsonc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"crux/internal/fileutil/splice"
)

// Set puts a value at a path of a valid or blank text. It makes the objects that the
// path lacks, and replaces any value that is in the way.
func Set(text string, path []string, value any) string {
	e, _ := newEditor(text)
	found, missing := e.find(path)
	return e.set(found, missing, value)
}

// Add is like Set, but fails rather than replace a value.
func Add(text string, path []string, value any) (string, error) {
	e, err := newEditor(text)
	if err != nil {
		return "", err
	}
	found, missing := e.find(path)
	if len(missing) == 0 || found.Value.Kind() != '{' {
		existing := path[:max(len(path)-len(missing), 1)]
		return "", fmt.Errorf("%q has a value of the wrong kind", strings.Join(existing, "."))
	}
	return e.set(found, missing, value), nil
}

// Prepend puts an item first in the array at a path. If there is no array, it adds one as Add does.
func Prepend(text string, path []string, item any) (string, error) {
	e, err := newEditor(text)
	if err != nil {
		return "", err
	}
	found, missing := e.find(path)
	if len(missing) > 0 || found.Value.Kind() != '[' {
		return Add(text, path, []any{item})
	}
	array := listOf(found)
	if len(array.Items) == 0 {
		return e.fill(found, []any{item}), nil
	}
	first := array.Items[0].Start
	return array.InsertBefore(e.text, 0, e.render(item, first, splice.StartsLine(e.text, first))), nil
}

// Remove deletes the key at a path of a valid text, however often it occurs in its object.
func Remove(text string, path []string) string {
	last := len(path) - 1
	for {
		e, _ := newEditor(text)
		parent, missing := e.find(path[:last])
		_, index := findMember(parent, path[last])
		if len(missing) > 0 || index < 0 {
			return text
		}
		text = listOf(parent).Remove(text, index)
	}
}

// Encode returns a value as JSON on one line. The value must be plain data, which always encodes.
func Encode(value any) string { return encode(value, "", "") }

// Quote returns a string literal that is valid in both JSON and TOML.
func Quote(text string) string { return strings.ReplaceAll(Encode(text), "\x7f", `\u007f`) }

func encode(value any, prefix, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}

// editor is a parsed text, ready for one edit.
type editor struct {
	text string
	root hujson.Value
}

func newEditor(text string) (editor, error) {
	if splice.IsBlank(text) {
		text = "{}" + splice.Newline(text)
	}
	root, err := parse(text)
	return editor{text, root}, err
}

// find follows a path as far as it exists, and returns the keys that are left.
func (e editor) find(path []string) (found hujson.Value, missing []string) {
	found = e.root
	for i, key := range path {
		value, index := findMember(found, key)
		if index < 0 {
			return found, path[i:]
		}
		found = value
	}
	return found, nil
}

// set puts a value at the place that find has returned.
func (e editor) set(found hujson.Value, missing []string, value any) string {
	list := listOf(found)
	if len(missing) == 0 {
		wasMultiline := strings.Contains(e.text[list.Start:list.End], "\n")
		return list.Replace(e.text, e.render(value, list.Start, wasMultiline))
	}
	for _, key := range slices.Backward(missing[1:]) {
		value = map[string]any{key: value}
	}
	if found.Value.Kind() == '{' && len(list.Items) > 0 {
		return list.Append(e.text, Quote(missing[0])+": "+e.render(value, list.Last().Start, list.IsMultiline(e.text)))
	}
	return e.fill(found, map[string]any{missing[0]: value})
}

// fill replaces a value by an object or array, laid out like the top-level object.
// If the old value is an empty one of the same kind, the comments inside it stay.
func (e editor) fill(old hujson.Value, value any) string {
	top := listOf(e.root)
	filled := e.render(value, old.StartOffset, top.IsMultiline(e.text) || len(top.Items) == 0)
	if e.text[old.StartOffset] == filled[0] {
		comments := e.text[old.StartOffset+1 : old.EndOffset-1]
		closer := len(filled) - 1
		if !splice.IsBlank(comments) {
			filled = strings.TrimRight(filled[:closer], " \t\r\n") + comments + filled[closer:]
		}
	}
	return spanOf(old).Replace(e.text, filled)
}

// render encodes a value on one line, or else indented to suit the line at an offset.
func (e editor) render(value any, at int, multiline bool) string {
	if !multiline {
		return Encode(value)
	}
	step := "  "
	if top := listOf(e.root); top.IsMultiline(e.text) {
		step = cmp.Or(splice.IndentAt(e.text, top.Last().Start), step)
	}
	return strings.ReplaceAll(encode(value, splice.IndentAt(e.text, at), step), "\n", splice.Newline(e.text))
}

// findMember returns a key's value and its index in an object. The index is -1 if there is none.
func findMember(object hujson.Value, key string) (value hujson.Value, index int) {
	if object, ok := object.Value.(*hujson.Object); ok {
		for i, member := range slices.Backward(object.Members) {
			if keyOf(member) == key {
				return member.Value, i
			}
		}
	}
	return hujson.Value{}, -1
}

// listOf locates a value, and its members or elements if it has any.
func listOf(value hujson.Value) splice.List {
	list := splice.List{Span: spanOf(value)}
	switch v := value.Value.(type) {
	case *hujson.Object:
		for _, member := range v.Members {
			list.Items = append(list.Items, splice.Span{Start: member.Name.StartOffset, End: member.Value.EndOffset})
		}
	case *hujson.Array:
		for _, element := range v.Elements {
			list.Items = append(list.Items, spanOf(element))
		}
	}
	return list
}
