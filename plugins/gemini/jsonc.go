package gemini

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"crux/plugins/internal/kit"
)

// element, as the last step of a path, stands for a new element of a list.
const element = "[]"

// insert adds a value at a path of a valid JSON text with comments, and keeps every
// byte that was there. It goes first in its object or list, which needs no comma
// after another's line.
func insert(data []byte, path []string, value any) ([]byte, error) {
	bare := kit.WithoutComments(data)
	at := len(bare) - len(bytes.TrimLeft(bare, " \t\r\n"))
	depth := 0
	for ; ; depth++ {
		opener := byte('{')
		if path[depth] == element {
			opener = '['
		}
		inner := member(bare[at:], path[depth])
		if bare[at] != opener || inner > 0 && depth == len(path)-1 {
			return nil, fmt.Errorf("%q has a value of the wrong kind", strings.Join(path[:depth+1], "."))
		}
		if inner == 0 {
			break
		}
		at += inner
	}
	for _, key := range slices.Backward(path[depth+1:]) {
		if key == element {
			value = []any{value}
		} else {
			value = object{key: value}
		}
	}
	indent := strings.Repeat("  ", depth+1)
	text, err := json.MarshalIndent(value, indent, "  ")
	start, end := "\n"+indent, ","
	if path[depth] != element {
		start += fmt.Sprintf("%q: ", path[depth])
	}
	if next := bytes.TrimSpace(bare[at+1:])[0]; next == '}' || next == ']' {
		end = "\n" + indent[2:]
	}
	return slices.Concat(data[:at+1], []byte(start), text, []byte(end), data[at+1:]), err
}

// member returns where a key's value starts in the object that data starts with,
// or 0. Of two alike the last counts.
func member(data []byte, key string) (offset int) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opener, _ := decoder.Token(); opener != json.Delim('{') {
		return 0
	}
	for decoder.More() {
		name, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return 0
		}
		if name == key {
			offset = int(decoder.InputOffset()) - len(value)
		}
	}
	return offset
}
