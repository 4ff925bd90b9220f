package configedit

import (
	"crux/internal/fileutil/jsonc"
	"crux/internal/fileutil/nesting"
)

// jsonSyntax is JSON with comments and trailing commas.
type jsonSyntax struct{}

func (jsonSyntax) decode(text string) (table, error) {
	if at := nesting.TooDeepInJSON(text); at >= 0 {
		return nil, nestingError(text, at)
	}
	return jsonc.Decode(text)
}

func (jsonSyntax) set(text string, path []string, value any) string {
	return jsonc.Set(text, path, value)
}

func (jsonSyntax) remove(text string, path []string) string { return jsonc.Remove(text, path) }

func (jsonSyntax) encode(value any) string { return jsonc.Encode(value) }

func (jsonSyntax) scalars(text string) []scalar { return jsonc.Scalars(text) }
