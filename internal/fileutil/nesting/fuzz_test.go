package nesting

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func depthOf(value any) (depth int) {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			depth = max(depth, depthOf(inner))
		}
	case []any:
		for _, inner := range value {
			depth = max(depth, depthOf(inner))
		}
	default:
		return 0
	}
	return depth + 1
}

// No string or comment hides a level from the count.
func FuzzDepth(f *testing.F) {
	for _, seed := range []string{
		`{"a\"": [[], {"b": "]]\\"}, [[1]]]}`, "[a.b]\nc.d = {e = [[1], [2]], f.g.h.i = 1}", "[[a]]\nb = '\\' # '\nc = [\n[[1]]]",
		"a = \"\"\"x\"\"\"\"\nb = [[[1]]]", "a = '''x''''\nb.c.d = 1",
	} {
		f.Add(seed)
	}
	listHeader := regexp.MustCompile(`(?m)^\s*\[\[`)
	f.Fuzz(func(t *testing.T, text string) {
		var value any
		if json.Unmarshal([]byte(text), &value) == nil && depthOf(value) > 0 && jsonSyntax.findDeeperThan(depthOf(value)-1, text) < 0 {
			t.Errorf("as JSON, its %d levels are missed", depthOf(value))
		}
		var table map[string]any
		if toml.Unmarshal([]byte(text), &table) != nil {
			return
		}
		// A header's part that names a list of tables is two levels, and counts as one.
		if depth := depthOf(table) - len(listHeader.FindAllString(text, -1)); depth > 1 && tomlSyntax.findDeeperThan(depth-1, text) < 0 {
			t.Errorf("as TOML, its %d levels are missed", depth)
		}
	})
}
