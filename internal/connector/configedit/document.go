package configedit

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"crux/internal/fileutil/jsonc"
	"crux/internal/fileutil/nesting"
)

const bom = "\ufeff"

// table is a decoded JSON object or TOML table.
type table = map[string]any

// syntax reads and edits text in one format. Only decode accepts invalid text.
// A value is a string, a bool, or a []any of strings.
type syntax interface {
	decode(text string) (table, error)
	// set creates any tables that the path lacks.
	set(text string, path []string, value any) string
	remove(text string, path []string) string
	encode(value any) string
	// scalars lists the strings and numbers, in the order of the text.
	scalars(text string) []scalar
}

// scalar is a string or a number in a text of either format.
type scalar = jsonc.Scalar

// appendKeys returns a longer path, and never shares memory with the given one.
func appendKeys(path []string, keys ...string) []string { return slices.Concat(path, keys) }

// SyntaxError says where a text breaks the rules of its format.
type SyntaxError struct {
	Path   string
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Reason) }

func nestingError(text string, offset int) error {
	return &SyntaxError{
		Line:   1 + strings.Count(text[:offset], "\n"),
		Reason: fmt.Sprintf("this is nested over %d levels deep; look for a bracket that is not closed", nesting.MaxDepth),
	}
}

// document is a file's text while it is being edited. Each change is made both to the text
// and to its decoded form, so that content can check that the two still agree.
type document struct {
	syntax    syntax
	bom, text string
	root      table
	err       error // the first change that could not be made
}

func parseDocument(s syntax, content string) (d *document, err error) {
	text := strings.TrimPrefix(content, bom)
	d = &document{syntax: s, bom: content[:len(content)-len(text)], text: text}
	d.root, err = s.decode(text)
	return d, err
}

func (d *document) get(path ...string) any {
	var value any = d.root
	for _, key := range path {
		parent, _ := value.(table)
		value = parent[key]
	}
	return value
}

func (d *document) set(path []string, value any) {
	if d.err != nil || reflect.DeepEqual(d.get(path...), value) {
		return
	}
	parent := d.root
	last := len(path) - 1
	for i, key := range path[:last] {
		if parent[key] == nil {
			parent[key] = table{}
		}
		child, ok := parent[key].(table)
		if !ok {
			d.err = fmt.Errorf("%s does not hold names and values", strings.Join(path[:i+1], "."))
			return
		}
		parent = child
	}
	from, _ := parent[path[last]].([]any)
	to, _ := value.([]any)
	parent[path[last]] = value
	if text, ok := editList(d.syntax, d.text, path, from, to); ok {
		d.text = text
	} else {
		d.text = d.syntax.set(d.text, path, value)
	}
}

func (d *document) remove(path []string) {
	last := len(path) - 1
	parent, _ := d.get(path[:last]...).(table)
	if _, ok := parent[path[last]]; ok && d.err == nil {
		delete(parent, path[last])
		d.text = d.syntax.remove(d.text, path)
	}
}

// content returns the edited text. It fails unless that decodes to exactly the intended values.
func (d *document) content() (string, error) {
	got, err := d.syntax.decode(d.text)
	// The values are compared as printed, so that NaN equals NaN.
	if err != nil || fmt.Sprintf("%#v", withoutEmptyTables(got)) != fmt.Sprintf("%#v", withoutEmptyTables(d.root)) {
		err = errUnsafeEdit
	}
	return d.bom + d.text, cmp.Or(d.err, err)
}

// withoutEmptyTables is for comparing documents. In TOML, a table without a header disappears with its last key.
func withoutEmptyTables(from table) table {
	to := table{}
	for key, value := range from {
		inner, isTable := value.(table)
		if !isTable {
			to[key] = value
			continue
		}
		inner = withoutEmptyTables(inner)
		if len(inner) > 0 {
			to[key] = inner
		}
	}
	return to
}
