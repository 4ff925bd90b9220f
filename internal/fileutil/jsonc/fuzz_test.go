package jsonc

import (
	"reflect"
	"testing"

	"crux/internal/fileutil/nesting"
)

// Prepend adds its item to the user's settings, and changes no other value.
func FuzzPrepend(f *testing.F) {
	for _, seed := range []string{
		`{}`, "// mine\n{\"hooks\": {/* } */}}", `{"hooks": {"Stop": [1]}, "url": "a//b"}`,
		`{"hooks": 1, "hooks": {"Stop": []}}`, `{"hooks": null}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		if nesting.TooDeepInJSON(before) >= 0 {
			return
		}
		want, err := Decode(before)
		if err != nil {
			return
		}
		after, err := Prepend(before, []string{"hooks", "Stop"}, "new")
		if err != nil {
			return
		}
		hooks, _ := want["hooks"].(map[string]any)
		if hooks == nil {
			hooks = map[string]any{}
		}
		others, _ := hooks["Stop"].([]any)
		hooks["Stop"] = append([]any{"new"}, others...)
		want["hooks"] = hooks
		if got, err := Decode(after); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s means %v, %v; want %v", after, got, err, want)
		}
	})
}
