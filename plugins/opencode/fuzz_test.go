package opencode

import (
	"encoding/json"
	"reflect"
	"testing"
)

// A config that is read and written means what it did, also with a comment and a last comma.
func FuzzConfig(f *testing.F) {
	for _, seed := range []string{`{}`, `{"permission": {"bash": {"*": "ask", "ls ,}": "allow"}}, "url": "a//b"}`, `{"a": [1, {"b": null}], "a": "\u00e9/*"}`, "{\"a\": 1, // b\n}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseConfig(text)
		var want, got any
		if json.Unmarshal([]byte(`{"all": `+text+`}`), &want) != nil {
			return
		}
		config, err := parseConfig(`{"all": ` + text + `, /* " */ }`)
		written, _ := json.Marshal(config)
		if err != nil || json.Unmarshal(written, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("written as %s, %v; want %v", written, err, want)
		}
	})
}
