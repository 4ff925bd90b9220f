package traffic

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// The decoders read JSON with gjson, in which a value that is missing or of another type reads as
// empty, and Array takes a single value for a list of one. That suits APIs that keep changing,
// and that let one field be a string here and a list there.

// parse returns the JSON values that follow each other in text, which must start with an object or
// an array. If the text is cut, the last value has whatever is there.
func parse(text string) (values []gjson.Result) {
	text = strings.TrimRight(strings.TrimLeft(text, " \t\r\n"), "\r\n")
	if !startsAsJSON(text) {
		return nil
	}
	if endsInString(text) {
		text += `"` // or gjson would drop that string
	}
	gjson.ForEachLine(text, func(value gjson.Result) bool {
		values = append(values, value)
		return true
	})
	return values
}

func endsInString(text string) bool {
	end := 0
	for literal := range literals(text) {
		end = literal.start + len(literal.raw)
	}
	return end == len(text)
}

func startsAsJSON(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// parseEvents reads a response: server-sent events, a JSON list of events, or plain JSON.
func parseEvents(body string) (events []gjson.Result) {
	if !isStream(body) {
		for _, value := range parse(body) {
			events = append(events, value.Array()...)
		}
		return events
	}
	var data strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(body, "\ufeff") + "\n\n") {
		if part, ok := strings.CutPrefix(line, "data:"); ok {
			data.WriteString(part)
		} else if strings.TrimSpace(line) == "" {
			events = append(events, parse(data.String())...)
			data.Reset()
		}
	}
	return events
}

// isSet reports whether a value is there and is not null.
func isSet(value gjson.Result) bool { return value.Type != gjson.Null }

// isCut reports whether the end of an object or an array is missing.
func isCut(value gjson.Result) bool {
	return value.Type == gjson.JSON && !json.Valid([]byte(value.Raw))
}

// firstSet returns the first of the values that is set.
func firstSet(values ...gjson.Result) gjson.Result {
	for _, value := range values {
		if isSet(value) {
			return value
		}
	}
	return gjson.Result{}
}

// textOrJSON returns a string as it is, and any other value as compact JSON with sorted keys.
func textOrJSON(value gjson.Result) string {
	if value.Type == gjson.String || !isSet(value) {
		return value.Str
	}
	decoder := json.NewDecoder(strings.NewReader(value.Raw))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) != nil {
		return "[cut]"
	}
	return toJSON(decoded)
}

// contentText returns the text of a string or of content blocks. A block without text, such
// as an image, gives its type in brackets.
func contentText(content gjson.Result) (text string) {
	for _, block := range content.Array() {
		part := block.Str
		if block.IsObject() {
			part = blockText(block)
		}
		text = joinParagraphs(text, part)
	}
	return text
}

func blockText(block gjson.Result) string {
	text := firstSet(block.Get("text"), block.Get("refusal"))
	kind := block.Get("type").Str
	if isSet(text) || kind == "" || isCut(block) {
		return text.Str
	}
	return "[" + kind + "]"
}

func joinParagraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

func toJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what came from JSON cannot fail
	return strings.TrimSuffix(out.String(), "\n")
}

// isStream reports whether a body consists of server-sent events.
func isStream(body string) bool {
	body = strings.TrimLeft(body, "\ufeff\r\n")
	return strings.HasPrefix(body, "data:") || strings.HasPrefix(body, "event:") ||
		strings.HasPrefix(body, "id:") || strings.HasPrefix(body, ":")
}
