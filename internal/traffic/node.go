package traffic

import (
	"encoding/json"
	"strings"
)

// node is decoded JSON in which whatever is missing or of another type reads as
// empty. The APIs change, and let one field be a string here and a list there.
type node struct{ value any }

// deepest bounds the recursion into JSON that is cut.
const deepest = 100

// cutKey marks an object whose end is missing.
const cutKey = "\x00cut"

// parse returns the values in text, one after another, and as much of the last as is there.
func parse(text string) (values []node) {
	decoder := newDecoder(text)
	for {
		var value any
		rest := text[decoder.InputOffset():]
		if decoder.Decode(&value) != nil {
			// The quote ends a string in which the text was cut.
			if start := strings.TrimRight(strings.TrimLeft(rest, " \t\r\n"), "\r\n"); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
				value, _ = salvage(newDecoder(start+`"`), deepest)
				values = append(values, node{value})
			}
			return values
		}
		values = append(values, node{value})
	}
}

func newDecoder(text string) *json.Decoder {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder
}

func salvage(decoder *json.Decoder, depth int) (value any, whole bool) {
	token, err := decoder.Token()
	if err != nil || depth == 0 {
		return nil, false
	}
	if _, opens := token.(json.Delim); !opens {
		return token, true
	}
	object, list := map[string]any{}, []any{}
	for whole = true; whole && decoder.More(); {
		var key json.Token
		if token == json.Delim('{') {
			if key, err = decoder.Token(); err != nil {
				whole = false
				break
			}
		}
		value, whole = salvage(decoder, depth-1)
		if name, named := key.(string); named {
			object[name] = value
		} else if value != nil {
			list = append(list, value)
		}
	}
	if whole {
		_, err = decoder.Token()
		whole = err == nil
	}
	if !whole {
		object[cutKey] = true
	}
	if token == json.Delim('{') {
		return object, whole
	}
	return list, whole
}

// events reads a response: server-sent events, a JSON list of them, or plain JSON.
func events(body string) (all []node) {
	if isStream(body) {
		var data strings.Builder
		for line := range strings.Lines(strings.TrimPrefix(body, "\ufeff") + "\n\n") {
			if part, ok := strings.CutPrefix(line, "data:"); ok {
				data.WriteString(part)
			} else if strings.TrimSpace(line) == "" {
				all = append(all, parse(data.String())...)
				data.Reset()
			}
		}
		return all
	}
	for _, value := range parse(body) {
		all = append(all, value.list()...)
	}
	return all
}

func (n node) at(path ...string) node {
	for _, key := range path {
		object, _ := n.value.(map[string]any)
		n = node{object[key]}
	}
	return n
}

func (n node) has(path ...string) bool { return n.at(path...).value != nil }

// or returns other if n is missing.
func (n node) or(other node) node {
	if n.value == nil {
		return other
	}
	return n
}

func (n node) text(path ...string) string {
	text, _ := n.at(path...).value.(string)
	return text
}

func (n node) number(path ...string) int64 {
	written, _ := n.at(path...).value.(json.Number)
	number, _ := written.Int64()
	return number
}

// list takes a single value for a list of one.
func (n node) list(path ...string) (items []node) {
	n = n.at(path...)
	values, isList := n.value.([]any)
	if !isList && n.value != nil {
		return []node{n}
	}
	for _, value := range values {
		items = append(items, node{value})
	}
	return items
}

// source returns a string as it is, and any other value as JSON.
func (n node) source(path ...string) string {
	n = n.at(path...)
	if text, isText := n.value.(string); isText || n.value == nil {
		return text
	}
	if n.has(cutKey) {
		return "[cut]"
	}
	return encode(n.value)
}

// prose returns the text of a string or of content blocks, and names the other blocks.
func (n node) prose(path ...string) (text string) {
	for _, block := range n.list(path...) {
		part := block.text() + block.text("text") + block.text("refusal")
		if kind := block.text("type"); part == "" && kind != "" && !block.has("text") && !block.has(cutKey) {
			part = "[" + kind + "]"
		}
		text = paragraphs(text, part)
	}
	return text
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what came from JSON cannot fail
	return strings.TrimSuffix(out.String(), "\n")
}
