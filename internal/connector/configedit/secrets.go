package configedit

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"crux/internal/fileutil/jsonc"
	"crux/internal/redact"
)

// Hide masks the secrets in a file's content, and leaves the rest unchanged. It fails on invalid
// JSON or TOML, in which it could not find them. The result is for display, never for Write.
func (f File) Hide(content string) (string, error) {
	var m masker
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		m.Learn(name, value)
	}
	if f.format() == "text" {
		return m.Document(content), nil
	}
	d, err := f.parse(content)
	if err != nil {
		return "", err
	}
	m.LearnFrom(d.root)
	var shown strings.Builder
	at := 0
	for rest := d.syntax.scalars(d.text); len(rest) > 0; {
		n := 1 // a list's items are masked together, as one may be a flag and the next its secret
		for n < len(rest) && slices.Equal(rest[n].Path, rest[0].Path) {
			n++
		}
		for i, hidden := range m.maskValues(rest[:n]) {
			s := rest[i]
			shown.WriteString(m.maskComments(d.text[at:s.Start]))
			at = s.End
			if hidden == s.Value || s.Value == "" {
				shown.WriteString(d.text[s.Start:s.End])
			} else {
				shown.WriteString(jsonc.Encode(hidden))
			}
		}
		rest = rest[n:]
	}
	return d.bom + shown.String() + m.maskComments(d.text[at:]), nil
}

type masker struct{ redact.Strict }

// maskValues masks the values of one key. Only that key and its table's name decide what is secret,
// so that a project's path does not hide everything under it.
func (m *masker) maskValues(scalars []scalar) []any {
	var list []any
	for _, s := range scalars {
		list = append(list, s.Value)
	}
	path := scalars[0].Path
	keys := slices.Clone(path[max(len(path)-2, 0):])
	if keys[0] == "set" || keys[0] == "query_params" { // Codex's other tables of variables
		keys[0] = "env"
	}
	var tree any = list
	for _, key := range slices.Backward(keys) {
		tree = table{key: tree}
	}
	tree = m.Tree(tree)
	for range keys {
		for _, only := range tree.(table) {
			tree = only
		}
	}
	return tree.([]any)
}

var (
	commentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:#|//).*|/\*(?s:.*?)\*/`) })
	// commentedVariable matches an assignment inside a comment. The group is the part that is not masked.
	commentedVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\b[A-Z][\w-]*"?\s*[=:]\s*["'])[^"'\n]+`) })
)

// maskComments masks the secrets in the text between two values, which holds keys and comments.
func (m *masker) maskComments(text string) string {
	return commentPattern().ReplaceAllStringFunc(m.Name(text), func(comment string) string {
		return m.Document(commentedVariable().ReplaceAllString(comment, "${1}[redacted]"))
	})
}
