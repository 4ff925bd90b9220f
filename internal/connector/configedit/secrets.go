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

// Hide masks the secrets in a file's content, and leaves the rest as it stands. It
// fails on broken JSON or TOML, where it could not tell them from the rest. The
// result is for showing, never for Write.
func (f File) Hide(content string) (string, error) {
	var h masker
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		h.Learn(name, value)
	}
	if f.format() == "text" {
		return h.Document(content), nil
	}
	d, err := f.parse(content)
	if err != nil {
		return "", err
	}
	h.LearnFrom(d.root)
	var shown strings.Builder
	at := 0
	for rest := d.syntax.scalars(d.text); len(rest) > 0; {
		n := 1 // the values of a list go together, as one may be a flag and the next its secret
		for n < len(rest) && slices.Equal(rest[n].Path, rest[0].Path) {
			n++
		}
		for i, hidden := range h.maskValues(rest[:n]) {
			s := rest[i]
			shown.WriteString(h.maskComments(d.text[at:s.Start]))
			at = s.End
			if hidden == s.Value || s.Value == "" {
				shown.WriteString(d.text[s.Start:s.End])
			} else {
				shown.WriteString(jsonc.Encode(hidden))
			}
		}
		rest = rest[n:]
	}
	return d.bom + shown.String() + h.maskComments(d.text[at:]), nil
}

type masker struct{ redact.Strict }

// maskValues masks what one key holds. Only that key and its table's name count, so
// that a project's path does not hide all that is under it.
func (h *masker) maskValues(scalars []scalar) []any {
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
	tree = h.Tree(tree)
	for range keys {
		for _, only := range tree.(table) {
			tree = only
		}
	}
	return tree.([]any)
}

var (
	commentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:#|//).*|/\*(?s:.*?)\*/`) })
	// A variable that has been commented out. The group is what stays.
	commentedVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\b[A-Z][\w-]*"?\s*[=:]\s*["'])[^"'\n]+`) })
)

// maskComments masks the keys and comments between two values.
func (h *masker) maskComments(text string) string {
	return commentPattern().ReplaceAllStringFunc(h.Name(text), func(comment string) string {
		return h.Document(commentedVariable().ReplaceAllString(comment, "${1}[redacted]"))
	})
}
