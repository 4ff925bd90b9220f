package configedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"crux/internal/fileutil/jsonc"
	"crux/internal/fileutil/nesting"
	"crux/internal/fileutil/splice"
)

// tomlSyntax edits TOML as text. The library only locates the entries, since its encoder would drop comments.
type tomlSyntax struct{}

func (tomlSyntax) decode(text string) (table, error) {
	if at := nesting.TooDeepInTOML(text); at >= 0 {
		return nil, nestingError(text, at)
	}
	decoded := table{}
	err := toml.Unmarshal([]byte(text), &decoded)
	if problem, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := problem.Position()
		err = &SyntaxError{Line: line, Reason: strings.TrimPrefix(err.Error(), "toml: ")}
	}
	return decoded, err
}

// tomlEntry is a [header], or a key with its value. Its path starts at the document's root.
type tomlEntry struct {
	splice.Span
	path          []string
	isHeader      bool
	depth         int // how many keys of path come from the enclosing header or inline table
	value         splice.Span
	isInlineTable bool
	members       []tomlEntry // the entries of the inline table
}

// outline holds the positions of the entries and scalars in a valid TOML text.
type outline struct {
	text    string
	entries []tomlEntry
	scalars []scalar
}

func parseOutline(text string) *outline {
	o := &outline{text: text}
	var parser unstable.Parser
	var section []string
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			o.entries = append(o.entries, o.addKeyValue(node, section))
			continue
		}
		var end int
		section, end = keyOf(node)
		span := splice.Span{Start: splice.LineStart(text, end), End: end}
		o.entries = append(o.entries, tomlEntry{Span: span, path: section, isHeader: true, depth: len(section)})
	}
	return o
}

func spanOf(node *unstable.Node) splice.Span {
	return splice.Span{Start: int(node.Raw.Offset), End: int(node.Raw.Offset + node.Raw.Length)}
}

func keyOf(node *unstable.Node) (key []string, end int) {
	for parts := node.Key(); parts.Next(); {
		key = append(key, string(parts.Node().Data))
		end = spanOf(parts.Node()).End
	}
	return key, end
}

func (o *outline) addKeyValue(node *unstable.Node, parent []string) tomlEntry {
	key, end := keyOf(node)
	e := tomlEntry{Span: spanOf(node), path: appendKeys(parent, key...), depth: len(parent)}
	e.isInlineTable = node.Value().Kind == unstable.InlineTable
	e.value = splice.Span{Start: len(o.text) - len(strings.TrimLeft(o.text[end:], " \t=")), End: e.End}
	e.members = o.addValue(node.Value(), e.path)
	return e
}

// addValue records a value's scalars, and returns its members if it is an inline table.
func (o *outline) addValue(node *unstable.Node, path []string) (members []tomlEntry) {
	if node.Kind == unstable.String || node.Kind == unstable.Integer {
		o.scalars = append(o.scalars, scalar{Span: spanOf(node), Path: path, Value: string(node.Data)})
	}
	for children := node.Children(); children.Next(); {
		child := children.Node()
		if child.Kind == unstable.KeyValue {
			members = append(members, o.addKeyValue(child, path))
		} else {
			o.addValue(child, path)
		}
	}
	return members
}

func (tomlSyntax) encode(value any) string { return encodeTOML(value) }

func (tomlSyntax) scalars(text string) []scalar { return parseOutline(text).scalars }

// findEnclosing finds the innermost key-value entry that is at path, or would contain it.
func findEnclosing(entries []tomlEntry, path []string) (tomlEntry, bool) {
	for _, e := range entries {
		if !e.isHeader && hasPrefix(path, e.path) {
			if inner, ok := findEnclosing(e.members, path); ok {
				return inner, true
			}
			return e, true
		}
	}
	return tomlEntry{}, false
}

// list locates the members of the entry's inline table.
func (e tomlEntry) list() splice.List {
	list := splice.List{Span: e.value}
	for _, member := range e.members {
		list.Items = append(list.Items, member.Span)
	}
	return list
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

func (tomlSyntax) set(text string, path []string, value any) string {
	entries := parseOutline(text).entries
	parent := path[:len(path)-1]
	if e, ok := findEnclosing(entries, path); ok {
		return e.set(text, path, value)
	}
	for _, e := range slices.Backward(entries) {
		if hasPrefix(e.path, parent) && e.depth <= len(parent) {
			line := splice.IndentAt(text, e.Start) + assignment(path[e.depth:], value)
			return splice.AddLines(text, splice.LineEnd(text, e.End), line)
		}
	}
	section := "[" + dottedKey(parent) + "]\n" + assignment(path[len(parent):], value)
	if text == "" {
		return section + "\n"
	}
	return splice.AddLines(text, newTableOffset(text, entries, parent), "\n"+section)
}

// newTableOffset returns the end of the line after which a new table goes: after the tables
// that share the longest prefix with its path, or else at the end of the text.
func newTableOffset(text string, entries []tomlEntry, path []string) int {
	for n := len(path); n > 0; n-- {
		for _, e := range slices.Backward(entries) {
			if hasPrefix(e.path[:e.depth], path[:n]) {
				return splice.LineEnd(text, e.End)
			}
		}
	}
	return len(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"))
}

// set replaces the entry's value, or adds to its inline table.
func (e tomlEntry) set(text string, path []string, value any) string {
	if len(e.path) == len(path) || !e.isInlineTable {
		return e.value.Replace(text, encodeTOML(value))
	}
	// A table that was started with dotted keys can only be extended with dotted keys.
	end := len(e.path) + 1
	for end < len(path) && slices.ContainsFunc(e.members, func(m tomlEntry) bool { return hasPrefix(m.path, path[:end]) }) {
		end++
	}
	for _, key := range slices.Backward(path[end:]) {
		value = table{key: value}
	}
	added := assignment(path[len(e.path):end], value)
	if len(e.members) == 0 {
		return splice.Insert(text, e.value.Start+1, " "+added+" ")
	}
	return e.list().Append(text, added)
}

func (s tomlSyntax) remove(text string, path []string) string {
	entries := parseOutline(text).entries
	within := func(e tomlEntry) bool { return hasPrefix(e.path, path) }
	if e, ok := findEnclosing(entries, path[:len(path)-1]); ok {
		if index := slices.IndexFunc(e.members, within); index >= 0 {
			return s.remove(e.list().Remove(text, index), path)
		}
		return text
	}
	first := slices.IndexFunc(entries, within)
	if first < 0 {
		return text
	}
	cut := splice.Span{Start: splice.LineStart(text, entries[first].Start), End: entries[first].End}
	if entries[first].isHeader {
		// Comments after a table's last key may be about what follows, and stay.
		for i := first + 1; i < len(entries) && !entries[i].isHeader; i++ {
			cut.End = entries[i].End
		}
		above := splice.LineStart(text, max(cut.Start-1, 0))
		if splice.IsBlank(text[above:cut.Start]) {
			cut.Start = above
		}
	}
	cut.End = splice.NextLine(text, cut.End)
	if text[cut.End-1] != '\n' && cut.Start > 0 {
		cut.Start = splice.LineEnd(text, splice.LineStart(text, cut.Start-1)) // the text had no final line end, so it gets none
	}
	return s.remove(cut.Replace(text, ""), path)
}

func assignment(key []string, value any) string { return dottedKey(key) + " = " + encodeTOML(value) }

func dottedKey(key []string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	parts := slices.Clone(key)
	for i, part := range parts {
		if part == "" || strings.Trim(part, bare) != "" {
			parts[i] = jsonc.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func encodeTOML(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return jsonc.Quote(v)
	case []any:
		for _, element := range v {
			parts = append(parts, encodeTOML(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case table:
		for key, inner := range v {
			parts = append(parts, assignment([]string{key}, inner))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return fmt.Sprint(value)
}
