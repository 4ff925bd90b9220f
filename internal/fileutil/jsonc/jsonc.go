// Package jsonc reads and edits JSON with comments and trailing commas, as agents use it
// for their settings. An edit (edit.go) keeps every byte that it is not about.
//
// A path is a list of keys from the top-level object. Where a key occurs twice, the last
// one counts. The parser is recursive, so callers must limit how deeply a text is nested.
package jsonc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"crux/internal/fileutil/splice"
)

// SyntaxError says where a text is invalid. It quotes no value, since that may be a secret.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

func errorAt(text string, offset int, reason string) error {
	return &SyntaxError{Line: 1 + strings.Count(text[:offset], "\n"), Reason: reason}
}

func parse(text string) (hujson.Value, error) {
	data := []byte(text + "\n") // hujson needs a newline after a last comment
	if !utf8.Valid(data) {
		// Gemini CLI accepts a comment in another encoding, and hujson does not.
		for at, r := range text {
			if r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD") {
				data[at] = '?'
			}
		}
	}
	root, err := hujson.Parse(data)
	if err == nil {
		return root, nil
	}
	var line int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // the error has no fields
	lastLine := 1 + strings.Count(strings.TrimRight(text, "\r\n"), "\n")
	_, reason, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
	if strings.HasPrefix(reason, "invalid literal") { // the rest quotes the value
		reason = "not a JSON value; check the quotes and backslashes"
	}
	return root, &SyntaxError{Line: min(line, lastLine), Reason: reason}
}

// Decode returns the object that a text holds, with its numbers as json.Number.
// A blank text counts as an empty object.
func Decode(text string) (map[string]any, error) {
	decoded := map[string]any{}
	if splice.IsBlank(text) {
		return decoded, nil
	}
	root, err := parse(text)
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

// Extensions says what an agent accepts beyond plain JSON.
type Extensions struct{ Comments, TrailingCommas bool }

// Check returns a *SyntaxError if a text is invalid, or uses an extension that is not allowed.
func (allowed Extensions) Check(text string) error {
	if splice.IsBlank(text) {
		return nil
	}
	root, err := parse(text)
	if err != nil {
		return err
	}
	for value := range root.All() {
		var last hujson.Value
		var beforeCloser hujson.Extra
		switch v := value.Value.(type) {
		case *hujson.Object:
			beforeCloser = v.AfterExtra
			if len(v.Members) > 0 {
				last = v.Members[len(v.Members)-1].Value
			}
		case *hujson.Array:
			beforeCloser = v.AfterExtra
			if len(v.Elements) > 0 {
				last = v.Elements[len(v.Elements)-1]
			}
		}
		if last.AfterExtra != nil && !allowed.TrailingCommas { // this is how hujson marks a trailing comma
			return errorAt(text, last.EndOffset, "the agent takes no comma after the last entry; remove it")
		}
		for _, gap := range []splice.Span{
			{Start: value.StartOffset - len(value.BeforeExtra), End: value.StartOffset},
			{Start: value.EndOffset, End: min(value.EndOffset+len(value.AfterExtra), len(text))}, // parse adds a newline
			{Start: value.EndOffset - 1 - len(beforeCloser), End: value.EndOffset - 1},
		} {
			if slash := strings.IndexByte(text[gap.Start:gap.End], '/'); slash >= 0 && !allowed.Comments {
				return errorAt(text, gap.Start+slash, "the agent takes no comments in this file; remove it")
			}
		}
	}
	return nil
}

// Scalar is a string or a number in a text. An item of an array has the array's path.
type Scalar struct {
	splice.Span
	Path  []string
	Value string
}

// Scalars lists the strings and numbers of a valid text, in order.
func Scalars(text string) (all []Scalar) {
	var walk func(hujson.Value, []string)
	walk = func(value hujson.Value, path []string) {
		switch v := value.Value.(type) {
		case *hujson.Object:
			for _, member := range v.Members {
				walk(member.Value, slices.Concat(path, []string{keyOf(member)}))
			}
		case *hujson.Array:
			for _, element := range v.Elements {
				walk(element, path)
			}
		case hujson.Literal:
			if v.Kind() == '"' || v.Kind() == '0' {
				all = append(all, Scalar{spanOf(value), path, v.String()})
			}
		}
	}
	root, _ := parse(text)
	walk(root, nil)
	return all
}

func keyOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

func spanOf(value hujson.Value) splice.Span {
	return splice.Span{Start: value.StartOffset, End: value.EndOffset}
}
