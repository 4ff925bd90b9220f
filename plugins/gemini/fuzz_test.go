package gemini

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"crux/plugins/internal/kit"
)

// An insert adds its value to the user's settings, and changes no other.
func FuzzInsert(f *testing.F) {
	for _, seed := range []string{`{}`, "// mine\n{\"hooks\": {/* } */}}", `{"hooks": {"Stop": [1]}, "url": "a//b"}`, `{"hooks": 1, "hooks": {"Stop": []}}`, `{"hooks": null}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, before []byte) {
		var want, got object
		if json.Unmarshal(kit.WithoutComments(before), &want) != nil || want == nil {
			return
		}
		after, err := insert(bytes.Clone(before), []string{"hooks", "Stop", element}, "new")
		if err != nil {
			return
		}
		hooks, _ := want["hooks"].(object)
		if hooks == nil {
			hooks = object{}
		}
		others, _ := hooks["Stop"].([]any)
		hooks["Stop"], want["hooks"] = append([]any{"new"}, others...), hooks
		if err := json.Unmarshal(kit.WithoutComments(after), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s means %v, %v; want %v", after, got, err, want)
		}
	})
}
